//! Turns any bytes into edits of recorded traffic, so that most of what arrives is still sound
//! and the rest reaches the innermost decoders.

/// Packets, by the frame before which they arrive.
pub type Traffic = Vec<Vec<Vec<u8>>>;

/// The bytes of one edit: its kind, packet (2), place (2), two sizes, and eight of its own.
pub const EDIT_BYTES: usize = 15;

/// `traffic`, after each of the edits that `script` spells.
pub fn damage(traffic: &Traffic, script: &[u8]) -> Traffic {
    let mut traffic = traffic.clone();
    for &[kind, frame, packet, low, high, size, other, ref own @ ..] in
        script.as_chunks::<EDIT_BYTES>().0
    {
        let (frames, size, other) = (traffic.len(), usize::from(size), usize::from(other));
        let frame = usize::from(frame) % frames;
        let Some(index) = usize::from(packet).checked_rem(traffic[frame].len()) else { continue };
        let packet = &mut traffic[frame][index];
        // A header is a small part of a packet, and holds many of its numbers.
        let reach = if kind >= 0xC0 { packet.len().min(16) } else { packet.len() };
        let bit = usize::from(u16::from_le_bytes([low, high])) % (reach * 8).max(1);
        let (at, own_bits) = (bit / 8, u64::from_le_bytes(*own));
        match kind % 12 {
            0..=2 => packet.get_mut(at).into_iter().for_each(|byte| *byte ^= 1 << (bit % 8)),
            3 => packet.truncate(at),
            4 => packet[at..].iter_mut().zip(&own[..=size % 8]).for_each(|(old, new)| *old = *new),
            5 => packet.extend(own.iter().cycle().take(size * (other % 8))),
            6 => splice(packet, bit, size % 64, (own_bits, other % 64), size / 64),
            7 | 8 => splice(packet, bit, size % 24, huge_number(own_bits), other % 16),
            9 => _ = traffic[frame].remove(index),
            10 => {
                let copy = if size % 2 == 0 { packet.clone() } else { std::mem::take(packet) };
                traffic[other % frames].push(copy);
            }
            _ => {
                let donor = traffic[other % frames].first().cloned().unwrap_or_default();
                let packet = &mut traffic[frame][index];
                packet.truncate(at);
                packet.extend(donor.iter().skip(size % 32));
            }
        }
    }
    traffic
}

/// The code of a large count or of a large small number, which chance would seldom spell.
fn huge_number(seed: u64) -> (u64, usize) {
    let (choice, digits) = (seed as usize & 0xFF, seed >> 8);
    if choice % 2 == 0 {
        let nibbles = 8 + choice / 2 % 5;
        (0b1000 | (nibbles as u64 - 8) << 4 | digits << 7, 7 + 4 * nibbles)
    } else {
        let zeros = 8 + choice / 2 % 25;
        ((digits << 1 | 1) << zeros, 2 * zeros)
    }
}

/// Puts `len` bits in the place of `removed` bits. What starts `span` bytes on, if that is not 0,
/// stays on a byte boundary, as the sections of a packet do.
fn splice(packet: &mut Vec<u8>, at: usize, removed: usize, (new, len): (u64, usize), span: usize) {
    let end = if span == 0 { packet.len() } else { (at / 8 + span).min(packet.len()) };
    let old = |bit: usize| packet[bit / 8] >> (bit % 8) & 1;
    let inserted = (0..len).map(|bit| (new >> bit & 1) as u8);
    let before = (0..at.min(end * 8)).map(old);
    let bits: Vec<u8> = before.chain(inserted).chain((at + removed..end * 8).map(old)).collect();
    let bytes = bits.chunks(8).map(|bits| bits.iter().rev().fold(0, |byte, bit| byte << 1 | bit));
    packet.splice(..end, bytes);
}
