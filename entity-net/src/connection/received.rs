//! Which of the other side's packets have arrived.

use std::collections::VecDeque;
use std::ops::Range;

use crate::wire::Acks;

/// Each packet is acknowledged in this many sends, in case some of them are lost.
const REPEATS: usize = 8;

/// Once a packet has come out of order, acknowledgements reach at least so far back for so many more.
const REACH_FOR_LATE: u64 = 32;
const LATE_MEMORY: u64 = 3000;

/// Past this, a packet is too old to acknowledge.
const MOST_REACH: u64 = 4096;

/// The numbers of the packets to acknowledge.
#[derive(Debug, Default)]
pub(super) struct ReceivedPackets {
    /// Runs of packet numbers, oldest first.
    runs: VecDeque<Range<u64>>,
    /// Where the newest run ended at each of the last sends.
    ends: VecDeque<u64>,
    /// Up to this packet, others are expected to come late.
    expects_late_until: u64,
}

impl ReceivedPackets {
    /// One past the newest number.
    pub(super) fn end(&self) -> u64 {
        self.runs.back().map_or(0, |run| run.end)
    }

    pub(super) fn contains(&self, number: u64) -> bool {
        let mut newest_first = self.runs.iter().rev();
        newest_first.find(|run| run.start <= number).is_some_and(|run| number < run.end)
    }

    pub(super) fn insert(&mut self, number: u64) {
        if number < self.end() && !self.contains(number) {
            self.expects_late_until = self.end() + LATE_MEMORY;
        }
        let at = self.runs.partition_point(|run| run.end < number);
        match self.runs.get_mut(at) {
            Some(run) if run.start <= number + 1 => {
                *run = run.start.min(number)..run.end.max(number + 1);
                if self.runs.get(at + 1).is_some_and(|next| next.start == number + 1) {
                    self.runs[at].end = self.runs[at + 1].end;
                    self.runs.remove(at + 1);
                }
            }
            _ => self.runs.insert(at, number..number + 1),
        }
        let oldest = self.end().saturating_sub(MOST_REACH);
        while self.runs.pop_front_if(|run| run.end <= oldest).is_some() {}
    }

    /// Notes that the last [`report`](Self::report) has been sent.
    pub(super) fn mark_reported(&mut self) {
        if self.ends.len() >= REPEATS {
            self.ends.pop_front();
        }
        self.ends.push_back(self.end());
    }

    /// Lists the recent runs, newest first.
    pub(super) fn report(&self, runs: &mut Vec<Range<u64>>) {
        let end = self.end();
        let since = if self.ends.len() >= REPEATS { self.ends[0] } else { 0 };
        let reach = if end < self.expects_late_until { REACH_FOR_LATE } else { Acks::LEAST_REACH };
        let oldest = since.min(end.saturating_sub(reach)).max(end.saturating_sub(MOST_REACH));
        let recent =
            self.runs.iter().rev().take_while(|run| run.end > oldest).take(Acks::MOST_RUNS);
        runs.clear();
        runs.extend(recent.map(|run| run.start.max(oldest)..run.end));
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn reported(received: &mut ReceivedPackets) -> Vec<Range<u64>> {
        let mut runs = Vec::new();
        received.report(&mut runs);
        received.mark_reported();
        runs
    }

    #[test]
    fn a_packet_that_fills_a_gap_joins_two_runs() {
        let mut received = ReceivedPackets::default();
        [0, 1, 3, 4, 7].into_iter().for_each(|number| received.insert(number));
        assert_eq!(reported(&mut received), [7..8, 3..5, 0..2]);
        received.insert(2);
        assert_eq!(reported(&mut received), [7..8, 0..5]);
    }

    #[test]
    fn runs_name_exactly_the_packets_that_came_in_any_order() {
        for seed in 0..50 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let (mut received, mut model) = (ReceivedPackets::default(), BTreeSet::new());
            for _ in 0..150 {
                let number = rng.u64(..200);
                received.insert(number);
                model.insert(number);
            }
            assert!((0..210).all(|number| received.contains(number) == model.contains(&number)));
            let runs = reported(&mut received);
            assert!(runs.windows(2).all(|pair| pair[1].end < pair[0].start), "{runs:?}");
            assert_eq!(runs.into_iter().flatten().collect::<BTreeSet<_>>(), model);
        }
    }

    #[test]
    fn a_late_packet_lengthens_the_reach() {
        let mut received = ReceivedPackets::default();
        for number in (0..100).filter(|&number| number != 80) {
            received.insert(number);
            reported(&mut received);
        }
        assert!(!reported(&mut received).iter().any(|run| run.contains(&81)));
        received.insert(80);
        assert!(reported(&mut received)[0].contains(&80));
    }

    #[test]
    fn a_packet_is_acknowledged_in_several_sends_and_then_no_more() {
        let mut received = ReceivedPackets::default();
        let mut mentions = 0;
        for send in 0..20 {
            (send * 100..(send + 1) * 100).for_each(|number| received.insert(number));
            mentions += usize::from(reported(&mut received)[0].contains(&550));
        }
        assert_eq!(mentions, REPEATS);
    }
}
