//! The bytes around a save's body, which tell a whole save from a cut, damaged, foreign or newer file.

use super::LoadError;

/// As in PNG, the high bit and the line ending show a transfer that took the file for text.
const SIGNATURE: [u8; 8] = *b"\x89ENTSV\r\n";

/// The newest version of the format that this release reads, and the one that it writes.
pub(super) const FORMAT: u32 = 1;

/// The signature, the format's version, the body's length, and the checksum of those three.
pub(super) const HEADER: usize = 24;
const CHECKSUM: usize = 4;

pub(super) const MOST_BYTES: usize = 1 << 30;

/// Room for the header, to which the body is then added.
pub(super) fn begin() -> Vec<u8> {
    vec![0; HEADER]
}

/// Whether what has been written since [`begin`] is within the limit.
pub(super) fn fits(bytes: &[u8]) -> bool {
    bytes.len() + CHECKSUM <= MOST_BYTES
}

pub(super) fn seal(mut bytes: Vec<u8>) -> Vec<u8> {
    let (header, body) = bytes.split_at_mut(HEADER);
    header.copy_from_slice(&header_of(FORMAT, body.len() as u64));
    let checksum = crc32fast::hash(body);
    bytes.extend(checksum.to_le_bytes());
    bytes
}

fn header_of(format: u32, length: u64) -> Vec<u8> {
    let mut header = [&SIGNATURE[..], &format.to_le_bytes(), &length.to_le_bytes()].concat();
    header.extend(crc32fast::hash(&header).to_le_bytes());
    header
}

/// How long the file is whose first bytes these are.
pub(super) fn whole_length(bytes: &[u8]) -> Result<usize, LoadError> {
    let is_signed = bytes.iter().zip(SIGNATURE).all(|(&found, expected)| found == expected);
    let Some(header) = bytes.first_chunk::<HEADER>() else {
        return Err(if is_signed {
            LoadError::Cut { length: bytes.len() }
        } else {
            LoadError::Foreign
        });
    };
    let format = u32::from_le_bytes(std::array::from_fn(|at| header[8 + at]));
    let length = u64::from_le_bytes(std::array::from_fn(|at| header[12 + at]));
    // The checksum covers the signature, so it also knows a save whose signature is damaged.
    let is_checked = header.ends_with(&header_of(format, length)[HEADER - CHECKSUM..]);
    match (is_signed, is_checked) {
        (false, false) => Err(LoadError::Foreign),
        (true, true) if format > FORMAT => Err(LoadError::NewerFormat { version: format }),
        (true, true) if format > 0 => {
            let whole =
                usize::try_from(length).ok().and_then(|it| it.checked_add(HEADER + CHECKSUM));
            whole.filter(|&whole| whole <= MOST_BYTES).ok_or_else(|| LoadError::TooLarge {
                reason: format!("it has {length} bytes, and the limit is 1 GiB"),
            })
        }
        _ => Err(LoadError::damaged("its header is wrong")),
    }
}

/// The body of a save that is whole.
pub(super) fn open(bytes: &[u8]) -> Result<&[u8], LoadError> {
    let whole = whole_length(bytes)?;
    if bytes.len() < whole {
        return Err(LoadError::Cut { length: bytes.len() });
    }
    if bytes.len() > whole {
        return Err(LoadError::damaged("more bytes follow its end"));
    }
    let (body, checksum) = bytes[HEADER..].split_at(whole - HEADER - CHECKSUM);
    if checksum != crc32fast::hash(body).to_le_bytes() {
        return Err(LoadError::damaged("its checksum does not match"));
    }
    Ok(body)
}
