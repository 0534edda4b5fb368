//! An exponential Golomb code, which is short for small numbers and can hold any `u32`.
//!
//! Its *order*, from 0 to 31, says what counts as small. A code is a *prefix* of zeros, one for each
//! bit that the value has beyond the order; then a one; then the *payload*. With no prefix, the
//! payload is the value in `order` bits. Otherwise the prefix tells where the value's highest one is,
//! and the payload is the bits below that.
//!
//! | Values, at order 2 | Prefix | Payload | Bits in all |
//! |---|---|---|---|
//! | 0 to 3 | 0 | 2 | 3 |
//! | 4 to 7 | 1 | 2 | 4 |
//! | 8 to 15 | 2 | 3 | 6 |
//! | 16 to 31 | 3 | 4 | 8 |

use super::reader::BitReader;
use super::writer::{BitWriter, Code};
use super::{MAX_BITS, OUT_OF_RANGE, bit_length, low_bits};
use crate::wire::Decoded;

/// How many bits of payload follow a prefix of this length.
#[inline]
fn payload_len(prefix_len: u32, order: u32) -> u32 {
    order + prefix_len.saturating_sub(1)
}

/// The value that a payload stands for: a prefix means that its highest one was left out.
#[inline]
fn value_of(payload: u64, prefix_len: u32, payload_len: u32) -> u64 {
    payload | u64::from(prefix_len > 0) << payload_len
}

#[inline]
fn encode(value: u32, order: u32) -> Code {
    let prefix_len = bit_length(value >> order);
    let payload_len = payload_len(prefix_len, order);
    let payload = low_bits(u64::from(value), payload_len);
    Code { bits: (payload << 1 | 1) << prefix_len, len: prefix_len + 1 + payload_len }
}

/// A code that was decoded with no checks: it may be longer than its word, or too large for a `u32`.
struct Unchecked {
    value: u64,
    len: u32,
}

/// Decodes the code at the low end of `word`.
#[inline]
fn decode_unchecked(word: u64, order: u32) -> Unchecked {
    // To count 31 zeros at most keeps every shift in range. A prefix of 31 already makes the code
    // longer than `MAX_BITS`, so the caller will not trust the result.
    let prefix_len = (word | 1 << 31).trailing_zeros();
    let payload_len = payload_len(prefix_len, order);
    let payload = low_bits(word >> (prefix_len + 1), payload_len);
    Unchecked {
        value: value_of(payload, prefix_len, payload_len),
        len: prefix_len + 1 + payload_len,
    }
}

impl BitWriter {
    /// Writes `value` in the code of this order.
    #[inline]
    pub(crate) fn golomb(&mut self, value: u32, order: u32) {
        self.code(encode(value, order));
    }

    /// The same as [`golomb`](Self::golomb) for each of `values`, but faster.
    pub(in crate::wire) fn golombs(&mut self, values: &[u32], order: u32) {
        self.codes(values.iter().map(|&value| encode(value, order)));
    }
}

impl BitReader<'_> {
    /// Reads a value in the code of this order.
    #[inline]
    pub(crate) fn golomb(&mut self, order: u32) -> Decoded<u32> {
        let word = self.peek();
        let prefix_len = word.trailing_zeros();
        if order + prefix_len > u32::BITS {
            return Err(OUT_OF_RANGE);
        }
        let payload_len = payload_len(prefix_len, order);
        let len = prefix_len + 1 + payload_len;
        let payload = if len <= MAX_BITS {
            self.advance(len)?;
            low_bits(word >> (prefix_len + 1), payload_len)
        } else {
            self.advance(prefix_len + 1)?;
            self.bits(payload_len)?
        };
        Ok(value_of(payload, prefix_len, payload_len) as u32)
    }

    /// The same as [`golomb`](Self::golomb) twice, but faster: most pairs fit in one `u64`, and then
    /// the second code does not wait for another load from memory.
    #[inline]
    pub(in crate::wire) fn golomb_pair(&mut self, order: u32) -> Decoded<[u32; 2]> {
        let word = self.peek();
        let first = decode_unchecked(word, order);
        let second = decode_unchecked(word.wrapping_shr(first.len), order);
        let len = first.len + second.len;
        if len > MAX_BITS || (first.value | second.value) >> u32::BITS != 0 {
            return Ok([self.golomb(order)?, self.golomb(order)?]);
        }
        self.advance(len)?;
        Ok([first.value as u32, second.value as u32])
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    /// An even number of values: those on both sides of each power of two, and some of every length.
    fn values(rng: &mut Rng) -> Vec<u32> {
        let mut values = vec![0, u32::MAX];
        for shift in 0..32 {
            values.extend([(1 << shift) - 1, 1 << shift, rng.u32(..) >> shift]);
        }
        rng.shuffle(&mut values);
        values
    }

    #[test]
    fn lengths_are_as_documented() {
        let lengths = [0, 3, 4, 7, 8, 15, 16, 31].map(|value| encode(value, 2).len);
        assert_eq!(lengths, [3, 3, 4, 4, 6, 6, 8, 8]);
        assert_eq!(encode(0, 0).len, 1);
        assert_eq!(encode(u32::MAX, 0).len, 64);
    }

    #[test]
    fn every_value_comes_back_at_every_order() {
        let mut rng = Rng::with_seed(1);
        for order in 0..32 {
            let values = values(&mut rng);
            let mut out = BitWriter::default();
            for &value in &values {
                out.golomb(value, order);
            }
            let mut input = BitReader::new(out.as_bytes());
            for &value in &values {
                assert_eq!(input.golomb(order), Ok(value), "order {order}");
            }
            assert_eq!(input.bit_position(), out.bit_len());
        }
    }

    #[test]
    fn writing_many_at_once_gives_the_same_bits() {
        let mut rng = Rng::with_seed(2);
        for order in 0..32 {
            let values = values(&mut rng);
            let mut singly = BitWriter::default();
            let mut at_once = BitWriter::default();
            singly.bits(0, order);
            at_once.bits(0, order);
            for &value in &values {
                singly.golomb(value, order);
            }
            at_once.golombs(&values, order);
            assert_eq!(at_once.as_bytes(), singly.as_bytes());
            assert_eq!(at_once.bit_len(), singly.bit_len());
        }
    }

    #[test]
    fn a_pair_reads_any_bytes_as_two_single_codes_do() {
        let mut rng = Rng::with_seed(3);
        for _ in 0..20_000 {
            // Half of the bytes are zero, which makes long prefixes.
            let bytes: Vec<u8> =
                (0..rng.usize(0..20)).map(|_| if rng.bool() { 0 } else { rng.u8(..) }).collect();
            let order = rng.u32(0..32);
            let mut singly = BitReader::new(&bytes);
            let mut paired = singly.clone();
            match (singly.golomb(order), singly.golomb(order)) {
                (Ok(first), Ok(second)) => {
                    assert_eq!(paired.golomb_pair(order), Ok([first, second]));
                    assert_eq!(paired.bit_position(), singly.bit_position());
                }
                _ => assert!(paired.golomb_pair(order).is_err()),
            }
        }
    }

    #[test]
    fn a_code_that_is_too_large_or_cut_short_is_refused() {
        let prefix_of_32 = [0, 0, 0, 0, 1, 0, 0, 0, 0];
        assert_eq!(BitReader::new(&prefix_of_32).golomb(0), Ok(1 << 31));
        assert_eq!(BitReader::new(&prefix_of_32).golomb(1), Err(OUT_OF_RANGE));
        assert!(BitReader::new(&prefix_of_32[..7]).golomb(0).is_err());
        assert!(BitReader::new(&[]).golomb(0).is_err());
    }
}
