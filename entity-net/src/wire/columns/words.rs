//! One column of words, as *deltas*: the zigzagged differences from the words that are expected.
//!
//! The words of a column tend to be off by similar amounts, so each column gets the mode and the
//! Golomb order that fit it:
//!
//! | Mode | Starts with | Its *size* | Then |
//! |---|---|---|---|
//! | dense | 1 | an order | a code for each row |
//! | sparse | 01 | an order | a flag for each row, and a code of each delta that is not zero, less one |
//! | uniform | 00 | the length of the one delta that all rows have | its bits below the highest |
//!
//! A single row is always uniform, and does not say so.

use crate::wire::bits::{BitReader, BitWriter, bit_length, unzigzag};
use crate::wire::{Decoded, Malformed};

const MAX_ORDER: u32 = 31;

/// With so many more rows in its favour, a choice is made.
const CLEAR_LEAD: i32 = 8;

/// A size takes this many bits after a flag if it is near the last one, and otherwise so many.
const NEAR_BITS: u32 = 2;
const FAR_BITS: u32 = 5;
const NEAR_SIZES: u32 = 1 << NEAR_BITS;

/// Codes a series of columns. Neighbours, such as the parts of a vector, tend to be of one size.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct WordCoder {
    /// The lowest size that counts as near.
    first_near: u32,
}

/// Whether `deltas` are likely to take fewer bits than `others`, which are for the same rows. It
/// judges by the first few rows that tell.
#[inline]
pub(super) fn are_smaller(
    deltas: impl Iterator<Item = u32>,
    others: impl Iterator<Item = u32>,
) -> bool {
    let mut pairs = deltas.zip(others).peekable();
    let Some(&(first, other_first)) = pairs.peek() else { return false };
    let (mut votes, mut is_uniform, mut are_others_uniform) = (0_i32, true, true);
    for (delta, other) in pairs {
        votes += i32::from(delta < other) - i32::from(delta > other);
        is_uniform &= delta == first;
        are_others_uniform &= other == other_first;
        if votes.abs() == CLEAR_LEAD {
            break;
        }
    }
    votes > 0 && (is_uniform || !are_others_uniform)
}

#[inline]
fn are_uniform(deltas: &[u32]) -> bool {
    deltas.iter().all(|&delta| delta == deltas[0])
}

impl WordCoder {
    /// Writes one or more deltas.
    pub(super) fn write(&mut self, out: &mut BitWriter, deltas: &[u32]) {
        if are_uniform(deltas) {
            if deltas.len() > 1 {
                out.bits(0b00, 2);
            }
            let len = bit_length(deltas[0]);
            self.write_size(out, len);
            if len > 0 {
                out.bits(u64::from(deltas[0] ^ 1 << (len - 1)), len - 1);
            }
            return;
        }

        let mut changed = 0_u64;
        let mut total_bits = 0_u64;
        for &delta in deltas {
            changed += u64::from(delta != 0);
            total_bits += u64::from(bit_length(delta));
        }
        let unchanged = deltas.len() as u64 - changed;
        let order = order_for(total_bits, changed);
        // Flags save `order` bits on each unchanged row, and cost one on each changed row.
        if unchanged * u64::from(order) > changed {
            out.bits(0b10, 2);
            self.write_size(out, order);
            for &delta in deltas {
                out.flag(delta != 0);
                if delta != 0 {
                    out.golomb(delta - 1, order);
                }
            }
        } else {
            let order = order_for(total_bits, deltas.len() as u64);
            out.flag(true);
            self.write_size(out, order);
            out.golombs(deltas, order);
        }
    }

    /// Reads a column's deltas, and applies them to the `words` that were expected.
    #[inline]
    pub(super) fn read<'a>(
        &mut self,
        input: &mut BitReader<'_>,
        mut words: impl ExactSizeIterator<Item = &'a mut u32>,
    ) -> Decoded<()> {
        let is_single = words.len() == 1;
        let is_dense = !is_single && input.flag()?;
        let is_sparse = !is_single && !is_dense && input.flag()?;
        let size = self.read_size(input)?;
        if size > if is_dense || is_sparse { MAX_ORDER } else { u32::BITS } {
            return Err(Malformed("a column has an unknown code"));
        }
        // The compiler can keep a local copy of the reader in registers while `words` are written.
        let mut reader = input.clone();
        if is_dense {
            while let Some(word) = words.next() {
                if let Some(next_word) = words.next() {
                    let [delta, next_delta] = reader.golomb_pair(size)?;
                    apply(word, delta);
                    apply(next_word, next_delta);
                } else {
                    apply(word, reader.golomb(size)?);
                }
            }
        } else if is_sparse {
            for word in words {
                if reader.flag()? {
                    apply(word, reader.golomb(size)?.wrapping_add(1));
                }
            }
        } else if size > 0 {
            let delta = reader.bits(size - 1)? as u32 | 1 << (size - 1);
            for word in words {
                apply(word, delta);
            }
        }
        *input = reader;
        Ok(())
    }

    /// The far code leaves out the near sizes, which is how 33 sizes fit in it.
    fn write_size(&mut self, out: &mut BitWriter, size: u32) {
        match size.checked_sub(self.first_near) {
            Some(step @ ..NEAR_SIZES) => out.bits(u64::from(step << 1 | 1), 1 + NEAR_BITS),
            Some(_) => out.bits(u64::from(size - NEAR_SIZES) << 1, 1 + FAR_BITS),
            None => out.bits(u64::from(size) << 1, 1 + FAR_BITS),
        }
        self.expect(size);
    }

    #[inline]
    fn read_size(&mut self, input: &mut BitReader<'_>) -> Decoded<u32> {
        let size = if input.flag()? {
            self.first_near + input.bits(NEAR_BITS)? as u32
        } else {
            let far = input.bits(FAR_BITS)? as u32;
            if far < self.first_near { far } else { far + NEAR_SIZES }
        };
        self.expect(size);
        Ok(size)
    }

    #[inline]
    fn expect(&mut self, size: u32) {
        self.first_near = size.saturating_sub(NEAR_SIZES / 2);
    }
}

/// The code is cheapest at an order just under the deltas' mean length: a quarter of a bit less,
/// rounded down.
#[inline]
fn order_for(total_bits: u64, count: u64) -> u32 {
    ((total_bits * 4).saturating_sub(count) / (count * 4)).min(MAX_ORDER.into()) as u32
}

#[inline]
fn apply(word: &mut u32, delta: u32) {
    *word = word.wrapping_add(unzigzag(delta));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wire::bits::zigzag;

    /// Checks that the deltas come back, and returns how many bits they took.
    fn round_trip(coder: &mut WordCoder, deltas: &[u32]) -> usize {
        let mut reader = *coder;
        let mut out = BitWriter::default();
        coder.write(&mut out, deltas);
        let mut input = BitReader::new(out.as_bytes());
        let mut words = vec![0; deltas.len()];
        reader.read(&mut input, words.iter_mut()).unwrap();
        assert_eq!(words.into_iter().map(zigzag).collect::<Vec<_>>(), deltas);
        assert_eq!(input.bit_position(), out.bit_len());
        out.bit_len()
    }

    #[test]
    fn the_mode_fits_the_column() {
        let bits = |deltas: &[u32]| round_trip(&mut WordCoder::default(), deltas);
        assert_eq!(bits(&[1]), 3);
        assert_eq!(bits(&[0; 64]), 2 + 3);
        assert_eq!(bits(&[u32::MAX; 64]), 2 + 6 + 31);
        assert_eq!(bits(&[40, 51, 38, 60]), 1 + 6 + 4 * 7);
        assert_eq!(bits(&[0, 0, 900, 0, 0]), 2 + 6 + 5 + 11);
    }

    #[test]
    fn every_size_comes_back_after_every_other() {
        let of_length = |len: u32| [u32::MAX.unbounded_shr(32 - len)];
        for before in 0..=32 {
            for len in 0..=32 {
                let mut coder = WordCoder::default();
                round_trip(&mut coder, &of_length(before));
                let size_bits = round_trip(&mut coder, &of_length(len)) as u32 - len.max(1) + 1;
                assert!(size_bits == 3 || (size_bits == 6 && len.abs_diff(before) > 1));
            }
        }
    }

    #[test]
    fn columns_of_any_length_and_spread_come_back() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut coder = WordCoder::default();
        for _ in 0..3000 {
            let share_changed = rng.f32();
            let least_shift = rng.u32(..32);
            let mut deltas = vec![0; rng.usize(1..=64)];
            for delta in &mut deltas {
                if rng.f32() < share_changed {
                    *delta = rng.u32(..) >> rng.u32(least_shift..32);
                }
            }
            round_trip(&mut coder, &deltas);
        }
    }

    #[test]
    fn a_size_that_no_word_has_is_refused() {
        let bytes = [0b1111_1110, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF];
        let read = WordCoder::default().read(&mut BitReader::new(&bytes), [0].iter_mut());
        assert_eq!(read, Err(Malformed("a column has an unknown code")));
    }
}
