//! A chunk carries the values of some entities of one block, as of one tick. It is a
//! [`ChunkHeader`] and then a row for each seat that it names, as [columns](super::columns).

use super::bits::{BitReader, BitWriter};
use super::block::{SEATS_PER_BLOCK, seats_in};
use super::{Decoded, Malformed};

// The Golomb orders of the header's numbers.
const CLASS_ORDER: u32 = 1;
const BLOCK_ORDER: u32 = 4;
const AGE_ORDER: u32 = 2;

/// A baseline is sent as its age in ticks. It is never the chunk's own tick, so this age is free.
const NO_BASELINE: u32 = 0;

/// The bits that name one seat of a block.
const SEAT_BITS: u32 = SEATS_PER_BLOCK.ilog2();

/// Up to this many seats are cheaper to list than to mask.
const MAX_LISTED_SEATS: u32 = 10;

/// How a client sees an entity: as its owner or not, and with which groups of fields switched off.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Visibility(u32);

impl Visibility {
    pub(crate) fn new(owner: bool, hidden_groups: u32) -> Self {
        Self(u32::from(owner) | hidden_groups << 1)
    }

    pub(crate) fn is_owner(self) -> bool {
        self.0 & 1 == 1
    }

    /// A bit for each of the class's groups of fields, set if the client does not get it.
    pub(crate) fn hidden_groups(self) -> u32 {
        self.0 >> 1
    }
}

/// Which entities a chunk is about, and what their values are differences from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ChunkHeader {
    pub(crate) class: u32,
    /// The block's number within its class.
    pub(crate) block: u32,
    pub(crate) visibility: Visibility,
    /// The tick whose values these are differences from, or `None` for differences from zero.
    pub(crate) baseline: Option<u64>,
    /// Whether the entities are new to the client, so that the values before these are another's.
    /// Such a chunk has no baseline.
    pub(crate) is_first: bool,
    /// A mask of the block's seats that the chunk holds: one or more.
    pub(crate) seats: u64,
    /// Those of `seats` that stood still until the last send, and so must not be drawn moving
    /// before it.
    pub(crate) were_still: u64,
}

impl ChunkHeader {
    /// `tick` is the chunk's own, which the reader knows from the packet or message around it.
    pub(crate) fn write(&self, out: &mut BitWriter, tick: u64) {
        let age = match self.baseline {
            Some(baseline) => (tick - baseline) as u32,
            None => NO_BASELINE,
        };
        out.golomb(self.class, CLASS_ORDER);
        out.golomb(self.block, BLOCK_ORDER);
        out.small(self.visibility.0);
        out.golomb(age, AGE_ORDER);
        if self.baseline.is_none() {
            out.flag(self.is_first);
        }
        write_seats(out, self.seats);
        write_subset(out, self.were_still, self.seats);
    }

    pub(crate) fn read(input: &mut BitReader<'_>, tick: u64) -> Decoded<Self> {
        const TOO_OLD: Malformed = Malformed("a baseline is before tick 0");
        let class = input.golomb(CLASS_ORDER)?;
        let block = input.golomb(BLOCK_ORDER)?;
        let visibility = Visibility(input.small()?);
        let baseline = match input.golomb(AGE_ORDER)? {
            NO_BASELINE => None,
            age => Some(tick.checked_sub(age.into()).ok_or(TOO_OLD)?),
        };
        let is_first = baseline.is_none() && input.flag()?;
        let seats = read_seats(input)?;
        if seats == 0 {
            return Err(Malformed("a chunk has no seats"));
        }
        let were_still = read_subset(input, seats)?;
        Ok(Self { class, block, visibility, baseline, is_first, seats, were_still })
    }
}

/// Writes a mask that is not empty in the shortest of three forms: a list, "all", or its 64 bits.
fn write_seats(out: &mut BitWriter, seats: u64) {
    let is_listed = seats.count_ones() <= MAX_LISTED_SEATS;
    out.flag(is_listed);
    if is_listed {
        out.small(seats.count_ones() - 1);
        for seat in seats_in(seats) {
            out.bits(seat as u64, SEAT_BITS);
        }
        return;
    }
    let is_full = seats == u64::MAX;
    out.flag(is_full);
    if !is_full {
        out.bits(seats & u64::from(u32::MAX), 32);
        out.bits(seats >> 32, 32);
    }
}

fn read_seats(input: &mut BitReader<'_>) -> Decoded<u64> {
    let is_listed = input.flag()?;
    if is_listed {
        let mut seats = 0;
        for _ in 0..=input.small()? {
            seats |= 1 << input.bits(SEAT_BITS)?;
        }
        return Ok(seats);
    }
    let is_full = input.flag()?;
    if is_full {
        return Ok(u64::MAX);
    }
    let low = input.bits(32)?;
    let high = input.bits(32)?;
    Ok(low | high << 32)
}

/// Writes whether `subset` has any seats, and if so a bit for each of `seats`.
fn write_subset(out: &mut BitWriter, subset: u64, seats: u64) {
    out.flag(subset != 0);
    if subset != 0 {
        for seat in seats_in(seats) {
            out.bits(subset >> seat & 1, 1);
        }
    }
}

fn read_subset(input: &mut BitReader<'_>, seats: u64) -> Decoded<u64> {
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

    const TICK: u64 = 1000;

    fn header(seats: u64) -> ChunkHeader {
        let visibility = Visibility::default();
        ChunkHeader {
            class: 0,
            block: 0,
            visibility,
            baseline: Some(TICK - 1),
            is_first: false,
            seats,
            were_still: 0,
        }
    }

    fn written(header: ChunkHeader) -> BitWriter {
        let mut out = BitWriter::default();
        header.write(&mut out, TICK);
        out
    }

    #[test]
    fn headers_with_any_number_of_seats_come_back() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut seats = 0;
        let mut order: Vec<usize> = (0..SEATS_PER_BLOCK).collect();
        rng.shuffle(&mut order);
        for seat in order {
            seats |= 1 << seat;
            for baseline in [None, Some(0), Some(TICK - 1), Some(rng.u64(..TICK))] {
                let header = ChunkHeader {
                    class: rng.u32(..) >> rng.u32(..32),
                    block: rng.u32(..) >> rng.u32(..32),
                    visibility: Visibility::new(rng.bool(), rng.u32(..1 << 31)),
                    baseline,
                    is_first: baseline.is_none() && rng.bool(),
                    seats,
                    were_still: if rng.bool() { seats & rng.u64(..) } else { 0 },
                };
                let out = written(header);
                let mut input = BitReader::new(out.as_bytes());
                assert_eq!(ChunkHeader::read(&mut input, TICK), Ok(header));
                assert_eq!(input.bit_position(), out.bit_len());
            }
        }
    }

    #[test]
    fn a_full_block_and_a_single_seat_are_cheap() {
        assert_eq!(written(header(u64::MAX)).bit_len(), 14);
        assert_eq!(written(header(1 << 63)).bit_len(), 20);
        assert_eq!(written(header(u64::MAX - 1)).bit_len(), 78);
    }

    #[test]
    fn a_baseline_before_the_first_tick_is_refused() {
        let out = written(ChunkHeader { baseline: Some(0), ..header(1) });
        let read = ChunkHeader::read(&mut BitReader::new(out.as_bytes()), TICK - 1);
        assert_eq!(read, Err(Malformed("a baseline is before tick 0")));
    }

    #[test]
    fn an_empty_mask_is_refused() {
        let mut bytes = written(header(u64::MAX - 1)).as_bytes().to_vec();
        // The mask starts at bit 13.
        bytes[1] &= 0b1_1111;
        bytes[2..].fill(0);
        let read = ChunkHeader::read(&mut BitReader::new(&bytes), TICK);
        assert_eq!(read, Err(Malformed("a chunk has no seats")));
    }
}
