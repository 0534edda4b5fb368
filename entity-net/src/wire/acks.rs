//! Acknowledgements, as ranges of packet numbers.
//!
//! After the newest range's end come only lengths, going back in time: of
//! a range, of the gap before it, of the next range, and so on. None is zero, so each is written
//! less one. The oldest range often just fills the usual reach, and then a flag stands for its length.
//! Where nothing is lost and all is as expected, one flag stands for everything but the delay.
//!
//! Those of a client's first packet must stay readable by every release, so that two builds can say how they differ.

use std::ops::Range;
use std::time::Duration;

use super::bits::{BitReader, BitWriter};
use super::lane::Lanes;
use super::reference::Reference;
use super::{Decoded, MAX_COUNT, Malformed};

const OUT_OF_RANGE: Malformed = Malformed("acknowledgements are out of range");

/// The Golomb order for the length of a range.
const LENGTH_ORDER: u32 = 1;

/// The Golomb order for a delay, and the longest that is told.
const DELAY_ORDER: u32 = 4;
const LONGEST_DELAY: Duration = Duration::from_secs(60);

/// What has arrived from the other side.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Acks {
    /// How many bytes of each stream, with no gap.
    pub(crate) streams: Lanes<u64>,
    /// Ranges of packet numbers, newest first. None is empty, and no two touch.
    pub(crate) runs: Vec<Range<u64>>,
    /// From the server: the tick that was next when the newest of those packets arrived. From a
    /// client: its own next tick.
    pub(crate) tick: u64,
    /// How long ago the newest of those packets arrived. It is sent in whole milliseconds, rounded
    /// up, so that a link with no delay is not measured to have one.
    pub(crate) delay: Duration,
}

impl Acks {
    /// There are no more ranges than this.
    pub(crate) const MOST_RUNS: usize = 128;

    /// Room for all but the ranges, with each count at its longest.
    const MOST_FIXED_BYTES: usize = 48;

    /// They reach at least this far back from the newest packet, on a link that keeps their order.
    pub(crate) const LEAST_REACH: u64 = 8;

    /// At most how many bytes they take.
    pub(crate) fn most_bytes(&self) -> usize {
        let code_bits = |value: u64| 2 * (u64::BITS - value.leading_zeros()) as usize + 1;
        let lengths = self.runs.iter().map(|run| code_bits(run.end - run.start));
        let gaps = self.runs.array_windows().map(|[newer, run]| code_bits(newer.start - run.end));
        Self::MOST_FIXED_BYTES + lengths.chain(gaps).sum::<usize>().div_ceil(8)
    }

    pub(super) fn write(&self, out: &mut BitWriter, expected: Option<&Reference>) {
        let is_steady = expected.map(|expected| self.is_steady(expected));
        if let Some(is_steady) = is_steady {
            out.flag(is_steady);
        }
        if is_steady != Some(true) {
            self.write_in_full(out, expected);
        }
        let delay = self.delay.min(LONGEST_DELAY).as_nanos().div_ceil(1_000_000) as u32;
        out.option(Some(delay).filter(|&delay| delay > 0), |out, delay| {
            out.golomb(delay, DELAY_ORDER);
        });
    }

    fn is_steady(&self, expected: &Reference) -> bool {
        self.streams == Lanes { events: expected.acked_events, large: 0 }
            && self.tick == expected.acks_tick
            && self.runs == [Self::steady_run(expected)]
    }

    fn steady_run(expected: &Reference) -> Range<u64> {
        expected.acked_end.saturating_sub(Self::LEAST_REACH)..expected.acked_end
    }

    fn write_in_full(&self, out: &mut BitWriter, expected: Option<&Reference>) {
        out.count_near(self.streams.events, expected.map(|it| it.acked_events), 0);
        out.count_near(self.tick, expected.map(|it| it.acks_tick), 0);
        out.small(self.runs.len() as u32);
        for (at, run) in self.runs.iter().enumerate() {
            match at.checked_sub(1) {
                None => out.count_near(run.end, expected.map(|it| it.acked_end), 0),
                Some(newer) => out.small((self.runs[newer].start - run.end - 1) as u32),
            }
            if at + 1 == self.runs.len() && expected.is_some() {
                let fills_the_reach = run.start + Self::LEAST_REACH == self.runs[0].end;
                out.flag(fills_the_reach);
                if fills_the_reach {
                    break;
                }
            }
            out.golomb((run.end - run.start - 1) as u32, LENGTH_ORDER);
        }
        let large = Some(self.streams.large).filter(|&offset| offset > 0);
        out.option(large, BitWriter::count);
    }

    /// Overwrites `self`, to keep its memory.
    pub(super) fn read(
        &mut self,
        input: &mut BitReader<'_>,
        expected: Option<&Reference>,
    ) -> Decoded<()> {
        self.runs.clear();
        match expected {
            Some(expected) if input.flag()? => {
                if expected.acked_end.max(expected.acks_tick) >= MAX_COUNT {
                    return Err(OUT_OF_RANGE);
                }
                self.streams = Lanes { events: expected.acked_events, large: 0 };
                self.tick = expected.acks_tick;
                self.runs.push(Self::steady_run(expected));
            }
            _ => self.read_in_full(input, expected)?,
        }
        let delay = input.option(|input| input.golomb(DELAY_ORDER))?.unwrap_or(0);
        self.delay = Duration::from_millis(delay.into());
        Ok(())
    }

    fn read_in_full(
        &mut self,
        input: &mut BitReader<'_>,
        expected: Option<&Reference>,
    ) -> Decoded<()> {
        self.streams.events = input.count_near(expected.map(|it| it.acked_events), 0)?;
        self.tick = input.count_near(expected.map(|it| it.acks_tick), 0)?;
        let count = input.small()? as usize;
        if count > Self::MOST_RUNS {
            return Err(Malformed("acknowledgements have too many ranges"));
        }
        for at in 0..count {
            let end = match self.runs.last() {
                None => input.count_near(expected.map(|it| it.acked_end), 0)?,
                Some(newer) => {
                    let gap = u64::from(input.small()?) + 1;
                    newer.start.checked_sub(gap).ok_or(OUT_OF_RANGE)?
                }
            };
            let fills_the_reach = at + 1 == count && expected.is_some() && input.flag()?;
            let start = if fills_the_reach {
                self.runs.first().map_or(end, |newest| newest.end).checked_sub(Self::LEAST_REACH)
            } else {
                end.checked_sub(u64::from(input.golomb(LENGTH_ORDER)?) + 1)
            };
            self.runs.push(start.filter(|&start| start < end).ok_or(OUT_OF_RANGE)?..end);
        }
        self.streams.large = input.option(BitReader::count)?.unwrap_or(0);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    fn random_acks(rng: &mut Rng, first_packet: u64, count: usize) -> Acks {
        let mut runs = Vec::new();
        let mut start = first_packet;
        for _ in 0..count {
            let end = start + rng.u64(1..40);
            runs.insert(0, start..end);
            start = end + rng.u64(1..5);
        }
        let streams = Lanes { events: rng.u64(..MAX_COUNT), large: rng.u64(..3) << 40 };
        let delay = Duration::from_millis(rng.u64(..3) * 700);
        Acks { streams, runs, tick: rng.u64(..MAX_COUNT), delay }
    }

    fn encode(acks: &Acks) -> Vec<u8> {
        let mut out = BitWriter::default();
        acks.write(&mut out, None);
        out.as_bytes().to_vec()
    }

    fn decode(bytes: &[u8]) -> Decoded<()> {
        Acks::default().read(&mut BitReader::new(bytes), None)
    }

    #[test]
    fn ranges_come_back_and_replace_what_was_read_before() {
        let mut rng = Rng::with_seed(1);
        let mut read = Acks::default();
        for first_packet in [0, 1, 1 << 32, MAX_COUNT - 10_000] {
            for count in 0..=Acks::MOST_RUNS {
                let acks = random_acks(&mut rng, first_packet, count);
                let reference = Reference { acked_end: first_packet, ..Reference::default() };
                for expected in [None, Some(&reference)] {
                    let mut out = BitWriter::default();
                    acks.write(&mut out, expected);
                    read.read(&mut BitReader::new(out.as_bytes()), expected).unwrap();
                    assert_eq!(read, acks);
                }
            }
        }
    }

    #[test]
    fn too_many_ranges_are_refused() {
        let acks = random_acks(&mut Rng::with_seed(2), 0, Acks::MOST_RUNS + 5);
        assert!(decode(&encode(&acks)).is_err());
    }

    #[test]
    fn a_range_that_starts_below_zero_is_refused() {
        let mut out = BitWriter::default();
        out.count(0);
        out.count(0);
        // One range of four packets, which ends at 3.
        out.small(1);
        out.count(3);
        out.golomb(4 - 1, LENGTH_ORDER);
        let read = decode(out.as_bytes());
        assert_eq!(read, Err(Malformed("acknowledgements are out of range")));
    }

    #[test]
    fn ranges_that_are_cut_short_are_refused() {
        let bytes = encode(&random_acks(&mut Rng::with_seed(3), 0, 20));
        for len in 0..bytes.len() {
            assert!(decode(&bytes[..len]).is_err(), "{len} bytes");
        }
    }
}
