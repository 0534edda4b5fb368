//! One column of words, as *deltas*: the zigzagged differences from the old words.
//!
//! The words of a column tend to change by similar amounts, so each column gets the mode and the
//! Golomb order that fit it. A header of 7 bits names both.

use crate::wire::bits::{BitReader, BitWriter, bit_length, unzigzag};
use crate::wire::{Decoded, Malformed};

/// Every row has the same delta. In place of an order the header has the place of its highest one,
/// and the bits below that follow once.
const UNIFORM: u64 = 0;
/// Each row has a Golomb code.
const DENSE: u64 = 1;
/// Each row has a flag, and the changed ones a Golomb code of their delta less one.
const SPARSE: u64 = 2;

const MODE_BITS: u32 = 2;
const ORDER_BITS: u32 = 5;
const HEADER_BITS: u32 = MODE_BITS + ORDER_BITS;
const MAX_ORDER: u64 = (1 << ORDER_BITS) - 1;

#[inline]
fn header(mode: u64, order: u32) -> u64 {
    mode | u64::from(order) << MODE_BITS
}

/// Whether nothing changed. It has no early exit, so that the compiler can vectorize it.
#[inline]
pub(super) fn are_all_zero(deltas: &[u32]) -> bool {
    let mut any_bits = 0;
    for delta in deltas {
        any_bits |= delta;
    }
    any_bits == 0
}

/// Writes deltas that are not all zero.
pub(super) fn write(out: &mut BitWriter, deltas: &[u32]) {
    let first = deltas[0];
    if deltas.iter().all(|&delta| delta == first) {
        let highest_one = bit_length(first) - 1;
        let lower_bits = u64::from(first ^ 1 << highest_one);
        let bits = header(UNIFORM, highest_one) | lower_bits << HEADER_BITS;
        out.bits(bits, HEADER_BITS + highest_one);
        return;
    }

    let mut changed = 0_u64;
    let mut total_bits = 0_u64;
    for &delta in deltas {
        changed += u64::from(delta != 0);
        total_bits += u64::from(bit_length(delta));
    }
    let unchanged = deltas.len() as u64 - changed;
    // The code is cheapest at an order just under the deltas' mean length: a quarter of a bit less,
    // rounded down.
    let order = ((total_bits * 4).saturating_sub(changed) / (changed * 4)).min(MAX_ORDER) as u32;

    // Flags save `order` bits on each unchanged row, and cost one on each changed row.
    if unchanged * u64::from(order) > changed {
        out.bits(header(SPARSE, order), HEADER_BITS);
        for &delta in deltas {
            out.flag(delta != 0);
            if delta != 0 {
                out.golomb(delta - 1, order);
            }
        }
    } else {
        out.bits(header(DENSE, order), HEADER_BITS);
        out.golombs(deltas, order);
    }
}

/// Reads a column's deltas, and applies them to its old `words`.
#[inline]
pub(super) fn read<'a>(
    input: &mut BitReader<'_>,
    mut words: impl Iterator<Item = &'a mut u32>,
) -> Decoded<()> {
    let header = input.bits(HEADER_BITS)?;
    let mode = header & ((1 << MODE_BITS) - 1);
    let order = (header >> MODE_BITS) as u32;
    // The compiler can keep a local copy of the reader in registers while `words` are written.
    let mut reader = input.clone();
    match mode {
        UNIFORM => {
            let delta = reader.bits(order)? as u32 | 1 << order;
            for word in words {
                apply(word, delta);
            }
        }
        DENSE => {
            while let Some(word) = words.next() {
                if let Some(next_word) = words.next() {
                    let [delta, next_delta] = reader.golomb_pair(order)?;
                    apply(word, delta);
                    apply(next_word, next_delta);
                } else {
                    apply(word, reader.golomb(order)?);
                }
            }
        }
        SPARSE => {
            for word in words {
                if reader.flag()? {
                    apply(word, reader.golomb(order)?.wrapping_add(1));
                }
            }
        }
        _ => return Err(Malformed("a column has an unknown code")),
    }
    *input = reader;
    Ok(())
}

#[inline]
fn apply(word: &mut u32, delta: u32) {
    *word = word.wrapping_add(unzigzag(delta));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wire::bits::zigzag;

    /// Checks that the deltas come back, and returns the mode that they were written in.
    fn round_trip(deltas: &[u32]) -> u64 {
        let mut out = BitWriter::default();
        write(&mut out, deltas);
        let mut input = BitReader::new(out.as_bytes());
        let mut words = vec![0; deltas.len()];
        read(&mut input, words.iter_mut()).unwrap();
        assert_eq!(words.into_iter().map(zigzag).collect::<Vec<_>>(), deltas);
        assert_eq!(input.bit_position(), out.bit_len());
        BitReader::new(out.as_bytes()).bits(MODE_BITS).unwrap()
    }

    #[test]
    fn the_mode_fits_the_column() {
        assert_eq!(round_trip(&[1]), UNIFORM);
        assert_eq!(round_trip(&[u32::MAX; 64]), UNIFORM);
        assert_eq!(round_trip(&[40, 51, 0, 38, 60, 45, 33]), DENSE);
        assert_eq!(round_trip(&[u32::MAX, u32::MAX - 1]), DENSE);
        assert_eq!(round_trip(&[0, 0, 900, 0, 0]), SPARSE);
        assert_eq!(round_trip(&[0, u32::MAX]), SPARSE);
    }

    #[test]
    fn columns_of_any_length_and_spread_come_back() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let share_changed = rng.f32();
            let least_shift = rng.u32(..32);
            let mut deltas = vec![0; rng.usize(1..=64)];
            for delta in &mut deltas {
                if rng.f32() < share_changed {
                    *delta = rng.u32(..) >> rng.u32(least_shift..32);
                }
            }
            if !are_all_zero(&deltas) {
                round_trip(&deltas);
            }
        }
    }

    #[test]
    fn the_unused_mode_is_refused() {
        let read = read(&mut BitReader::new(&[0xFF; 8]), [0].iter_mut());
        assert_eq!(read, Err(Malformed("a column has an unknown code")));
    }
}
