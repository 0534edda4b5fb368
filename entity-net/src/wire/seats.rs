//! Masks of a block's seats, in few bits where a block has few entities.
//!
//! First comes the highest seat. The seats below it follow in the shortest of four forms.

use super::bits::{BitReader, BitWriter, bit_length};
use super::block::{SEATS_PER_BLOCK, seats_in};
use super::{Decoded, Malformed};

/// The Golomb order of the highest seat.
const HIGHEST_ORDER: u32 = 3;

const FORM_BITS: u32 = 2;
const NONE: u64 = 0;
const ALL: u64 = 1;
/// A bit for each.
const MASKED: u64 = 2;
/// How many there are, and then each one's number.
const LISTED: u64 = 3;

/// Writes a mask that is not empty.
pub(super) fn write_seats(out: &mut BitWriter, seats: u64) {
    let highest = seats.ilog2();
    let below = seats ^ 1 << highest;
    let (count, seat_bits) = (below.count_ones(), bit_length(highest));
    out.golomb(highest, HIGHEST_ORDER);
    if count == 0 {
        out.bits(NONE, FORM_BITS);
    } else if count == highest {
        out.bits(ALL, FORM_BITS);
    } else if count * (seat_bits + 1) >= highest {
        out.bits(MASKED, FORM_BITS);
        out.mask(below, highest);
    } else {
        out.bits(LISTED, FORM_BITS);
        out.small(count - 1);
        seats_in(below).for_each(|seat| out.bits(seat as u64, seat_bits));
    }
}

pub(super) fn read_seats(input: &mut BitReader<'_>) -> Decoded<u64> {
    const PAST_THE_BLOCK: Malformed = Malformed("a seat is past the end of its block");
    let highest = input.golomb(HIGHEST_ORDER)?;
    if highest as usize >= SEATS_PER_BLOCK {
        return Err(PAST_THE_BLOCK);
    }
    let mut seats = 1 << highest;
    match input.bits(FORM_BITS)? {
        NONE => {}
        ALL => seats |= seats - 1,
        MASKED => seats |= input.mask(highest)?,
        _ => {
            let more = input.small()?;
            if more >= highest {
                return Err(PAST_THE_BLOCK);
            }
            for _ in 0..=more {
                seats |= 1 << input.bits(bit_length(highest))?;
            }
        }
    }
    Ok(seats)
}

/// Writes whether `subset` has any seats, and if so a bit for each of `seats`.
pub(super) fn write_subset(out: &mut BitWriter, subset: u64, seats: u64) {
    out.flag(subset != 0);
    if subset != 0 {
        for seat in seats_in(seats) {
            out.bits(subset >> seat & 1, 1);
        }
    }
}

pub(super) fn read_subset(input: &mut BitReader<'_>, seats: u64) -> Decoded<u64> {
    let mut subset = 0;
    if input.flag()? {
        for seat in seats_in(seats) {
            subset |= input.bits(1)? << seat;
        }
    }
    Ok(subset)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks that the mask comes back, and returns how many bits it took.
    fn round_trip(seats: u64) -> usize {
        let mut out = BitWriter::default();
        write_seats(&mut out, seats);
        let mut input = BitReader::new(out.as_bytes());
        assert_eq!(read_seats(&mut input), Ok(seats));
        assert_eq!(input.bit_position(), out.bit_len());
        out.bit_len()
    }

    #[test]
    fn masks_of_any_width_and_density_come_back() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let seats = (0..rng.u8(..5)).fold(u64::MAX, |seats, _| seats & rng.u64(..));
            round_trip((seats >> rng.u32(..64)).max(1));
        }
    }

    #[test]
    fn few_seats_and_a_full_block_are_cheap() {
        let masks = [1, 0b1_1111, 0b1_0110, 1 << 63 | 1 << 9, u64::MAX, u64::MAX - 1];
        assert_eq!(masks.map(round_trip), [6, 6, 10, 18, 11, 74]);
    }

    #[test]
    fn a_seat_past_the_block_is_refused() {
        let mut out = BitWriter::default();
        out.golomb(64, HIGHEST_ORDER);
        out.bits(NONE, FORM_BITS);
        assert!(read_seats(&mut BitReader::new(out.as_bytes())).is_err());
    }
}
