//! Acknowledgements, as ranges of packet numbers.
//!
//! The newest range's end is written in full. After that come only lengths, going back in time: of
//! a range, of the gap before it, of the next range, and so on. None is zero, so each is written
//! less one.

use std::ops::Range;
use std::time::Duration;

use super::bits::{BitReader, BitWriter};
use super::lane::Lanes;
use super::{Decoded, Malformed};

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
    /// From the server: the tick that was next when the newest of those packets arrived.
    pub(crate) arrival: u64,
    /// How long ago the newest of those packets arrived. It is sent in whole milliseconds, rounded
    /// up, so that a link with no delay is not measured to have one.
    pub(crate) delay: Duration,
}

impl Acks {
    /// There are no more ranges than this.
    pub(crate) const MOST_RUNS: usize = 128;

    pub(crate) fn write(&self, out: &mut BitWriter) {
        out.count(self.streams.events);
        out.count(self.arrival);
        out.small(self.runs.len() as u32);
        let mut newer: Option<&Range<u64>> = None;
        for run in &self.runs {
            match newer {
                None => out.count(run.end),
                Some(newer) => out.small((newer.start - run.end - 1) as u32),
            }
            out.golomb((run.end - run.start - 1) as u32, LENGTH_ORDER);
            newer = Some(run);
        }
        let large = Some(self.streams.large).filter(|&offset| offset > 0);
        out.option(large, BitWriter::count);
        let delay = self.delay.min(LONGEST_DELAY).as_nanos().div_ceil(1_000_000) as u32;
        out.option(Some(delay).filter(|&delay| delay > 0), |out, delay| {
            out.golomb(delay, DELAY_ORDER);
        });
    }

    /// Overwrites `self`, to keep its memory.
    pub(crate) fn read(&mut self, bytes: &[u8]) -> Decoded<()> {
        const BELOW_ZERO: Malformed = Malformed("acknowledgements are out of range");
        let input = &mut BitReader::new(bytes);
        self.streams.events = input.count()?;
        self.arrival = input.count()?;
        self.runs.clear();
        let count = input.small()? as usize;
        if count > Self::MOST_RUNS {
            return Err(Malformed("acknowledgements have too many ranges"));
        }
        for _ in 0..count {
            let end = match self.runs.last() {
                None => input.count()?,
                Some(newer) => {
                    let gap = u64::from(input.small()?) + 1;
                    newer.start.checked_sub(gap).ok_or(BELOW_ZERO)?
                }
            };
            let len = u64::from(input.golomb(LENGTH_ORDER)?) + 1;
            let start = end.checked_sub(len).ok_or(BELOW_ZERO)?;
            self.runs.push(start..end);
        }
        self.streams.large = input.option(BitReader::count)?.unwrap_or(0);
        let delay = input.option(|input| input.golomb(DELAY_ORDER))?.unwrap_or(0);
        self.delay = Duration::from_millis(delay.into());
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::wire::MAX_COUNT;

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
        Acks { streams, runs, arrival: rng.u64(..MAX_COUNT), delay }
    }

    fn encode(acks: &Acks) -> Vec<u8> {
        let mut out = BitWriter::default();
        acks.write(&mut out);
        out.as_bytes().to_vec()
    }

    #[test]
    fn ranges_come_back_and_replace_what_was_read_before() {
        let mut rng = Rng::with_seed(1);
        let mut read = Acks::default();
        for first_packet in [0, 1, 1 << 32, MAX_COUNT - 10_000] {
            for count in 0..=Acks::MOST_RUNS {
                let acks = random_acks(&mut rng, first_packet, count);
                read.read(&encode(&acks)).unwrap();
                assert_eq!(read, acks);
            }
        }
    }

    #[test]
    fn too_many_ranges_are_refused() {
        let acks = random_acks(&mut Rng::with_seed(2), 0, Acks::MOST_RUNS + 5);
        assert!(Acks::default().read(&encode(&acks)).is_err());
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
        let read = Acks::default().read(out.as_bytes());
        assert_eq!(read, Err(Malformed("acknowledgements are out of range")));
    }

    #[test]
    fn ranges_that_are_cut_short_are_refused() {
        let bytes = encode(&random_acks(&mut Rng::with_seed(3), 0, 20));
        for len in 0..bytes.len() {
            assert!(Acks::default().read(&bytes[..len]).is_err(), "{len} bytes");
        }
    }
}
