//! A chunk carries the values of some entities of one block, as of one tick. It is a
//! [`ChunkHeader`] and then a row for each seat that it names, as [columns](super::columns).
//!
//! A trend says nothing of entities that were spawned at its baseline or since. So their rows come
//! after the others', as columns of their own.

use super::bits::{BitReader, BitWriter};
use super::seats::{read_seats, read_subset, write_seats, write_subset};
use super::trend::Trend;
use super::{Decoded, Malformed};

// The Golomb orders of the header's numbers.
const CLASS_ORDER: u32 = 1;
const BLOCK_ORDER: u32 = 4;
const AGE_ORDER: u32 = 3;

/// After a chunk of this many bits, the next starts on a whole byte, where it is quicker to copy.
const LONG_CHUNK_BITS: usize = 512;

/// A baseline is sent as its age in ticks. It is never the chunk's own tick, so this age is free.
const NO_BASELINE: u32 = 0;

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

/// An encoded chunk.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ChunkBits<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) len: usize,
}

impl ChunkBits<'_> {
    /// Puts it after the chunks in `out`.
    #[inline]
    pub(crate) fn append_to(self, out: &mut BitWriter) {
        out.append(self.bytes, self.len);
        if self.len >= LONG_CHUNK_BITS {
            out.align();
        }
    }

    /// Calls `read` at the start of each chunk in `bytes`.
    pub(crate) fn read_each(
        bytes: &[u8],
        mut read: impl FnMut(&mut BitReader<'_>) -> Decoded<()>,
    ) -> Decoded<()> {
        let mut input = BitReader::new(bytes);
        // No chunk is as short as what fills the last byte.
        while !input.rest().is_empty() {
            let start = input.bit_position();
            read(&mut input)?;
            if input.bit_position() - start >= LONG_CHUNK_BITS {
                input.align();
            }
        }
        Ok(())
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
    /// A second baseline, before that one.
    pub(crate) trend: Option<Trend>,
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
        out.option(self.block.checked_sub(1), |out, block| out.golomb(block, BLOCK_ORDER));
        out.small(self.visibility.0);
        out.golomb(age, AGE_ORDER);
        if self.baseline.is_none() {
            out.flag(self.is_first);
        } else {
            out.option(self.trend, |out, trend| trend.write(out, age));
        }
        write_seats(out, self.seats);
        write_subset(out, self.were_still, self.seats);
    }

    pub(crate) fn read(input: &mut BitReader<'_>, tick: u64) -> Decoded<Self> {
        const TOO_OLD: Malformed = Malformed("a baseline is before tick 0");
        let class = input.golomb(CLASS_ORDER)?;
        let block = input.option(|input| input.golomb(BLOCK_ORDER))?;
        let block = block.map_or(0, |block| block.saturating_add(1));
        let visibility = Visibility(input.small()?);
        let (mut baseline, mut trend, mut is_first) = (None, None, false);
        match input.golomb(AGE_ORDER)? {
            NO_BASELINE => is_first = input.flag()?,
            age => {
                trend = input.option(|input| Trend::read(input, age))?;
                if u64::from(age) + u64::from(trend.map_or(0, |trend| trend.gap)) > tick {
                    return Err(TOO_OLD);
                }
                baseline = Some(tick - u64::from(age));
            }
        }
        let seats = read_seats(input)?;
        let were_still = read_subset(input, seats)?;
        Ok(Self { class, block, visibility, baseline, trend, is_first, seats, were_still })
    }

    /// The same, for those of its seats that are `among` these.
    pub(crate) fn only(self, among: u64) -> Self {
        Self { seats: self.seats & among, were_still: self.were_still & among, ..self }
    }

    /// The tick of the second baseline.
    pub(crate) fn earlier(&self) -> Option<u64> {
        Some(self.baseline? - u64::from(self.trend?.gap))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wire::SEATS_PER_BLOCK;

    const TICK: u64 = 1000;

    fn header(seats: u64) -> ChunkHeader {
        let visibility = Visibility::default();
        ChunkHeader {
            class: 0,
            block: 0,
            visibility,
            baseline: Some(TICK - 1),
            trend: None,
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
                    trend: baseline.filter(|&tick| tick > 0 && rng.bool()).map(|tick| Trend {
                        gap: rng.u32(1..=tick as u32),
                        steps_before: rng.u32(1..5),
                        steps_after: rng.u32(..5),
                    }),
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
    fn a_baseline_before_the_first_tick_is_refused() {
        let out = written(ChunkHeader { baseline: Some(0), ..header(1) });
        let read = ChunkHeader::read(&mut BitReader::new(out.as_bytes()), TICK - 1);
        assert_eq!(read, Err(Malformed("a baseline is before tick 0")));
    }

    #[test]
    fn a_second_baseline_before_the_first_tick_is_refused() {
        let trend = Some(Trend { gap: 2, steps_before: 1, steps_after: 1 });
        let out = written(ChunkHeader { baseline: Some(1), trend, ..header(1) });
        let read = ChunkHeader::read(&mut BitReader::new(out.as_bytes()), TICK);
        assert_eq!(read, Err(Malformed("a baseline is before tick 0")));
    }
}
