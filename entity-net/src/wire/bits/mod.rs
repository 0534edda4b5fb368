//! Numbers as bits, lowest first.
//!
//! [`writer`] and [`reader`] move plain bits. [`golomb`] adds a code that is short for small
//! numbers, and [`fields`] builds on it the counts, ids and byte strings that headers are made of.

mod fields;
mod golomb;
mod reader;
mod writer;

pub(crate) use reader::BitReader;
pub(crate) use writer::BitWriter;

use super::Malformed;

const OUT_OF_RANGE: Malformed = Malformed("a number is out of range");

/// The most bits that one read or write moves, so that they fit in a `u64` at any offset in a byte.
const MAX_BITS: u32 = 56;

/// Maps the wrapping differences 0, -1, 1, -2, … to 0, 1, 2, 3, …, so that small ones stay small.
#[inline]
pub(super) fn zigzag(difference: u32) -> u32 {
    (difference << 1) ^ ((difference as i32 >> 31) as u32)
}

/// Undoes [`zigzag`].
#[inline]
pub(super) fn unzigzag(code: u32) -> u32 {
    (code >> 1) ^ (code & 1).wrapping_neg()
}

/// How many bits `value` has without its leading zeros.
#[inline]
pub(super) fn bit_length(value: u32) -> u32 {
    // Counting zeros is slow on older processors, and a float's exponent tells the same.
    const EXPONENT_OF_A_HALF: u32 = 1022;
    ((f64::from(value) + 0.5).to_bits() >> (f64::MANTISSA_DIGITS - 1)) as u32 - EXPONENT_OF_A_HALF
}

/// The lowest `count` bits of `value`. `count` is below 64.
#[inline]
fn low_bits(value: u64, count: u32) -> u64 {
    value & ((1 << count) - 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zigzag_orders_differences_by_size() {
        let differences = [0, -1, 1, -2, i32::MAX, i32::MIN].map(|signed| signed as u32);
        let codes = [0, 1, 2, 3, u32::MAX - 1, u32::MAX];
        assert_eq!(differences.map(zigzag), codes);
        assert_eq!(codes.map(unzigzag), differences);
    }

    #[test]
    fn bits_of_every_width_come_back_at_every_offset() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut out = BitWriter::default();
        let mut written = Vec::new();
        for _ in 0..2000 {
            let count = rng.u32(0..=MAX_BITS);
            let value = low_bits(rng.u64(..), count);
            out.bits(value, count);
            written.push((value, count));
        }
        let mut input = BitReader::new(out.as_bytes());
        for (value, count) in written {
            assert_eq!(input.bits(count), Ok(value));
        }
        assert_eq!(input.bit_position(), out.bit_len());
        assert!(input.bits(8).is_err());
    }

    #[test]
    fn appended_bits_are_as_if_written_there() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut appended, mut direct) = (BitWriter::default(), BitWriter::default());
        for len in 0..200 {
            let mut piece = BitWriter::default();
            for flag in (0..len).map(|_| rng.bool()) {
                piece.flag(flag);
                direct.flag(flag);
            }
            appended.append(piece.as_bytes(), len);
        }
        assert_eq!(appended.as_bytes(), direct.as_bytes());
    }

    #[test]
    fn what_was_truncated_leaves_no_trace() {
        let mut out = BitWriter::default();
        out.bits(0xFF_FFFF, 24);
        out.truncate(1);
        out.flag(true);
        assert_eq!(out.as_bytes(), [0xFF, 1]);
    }
}
