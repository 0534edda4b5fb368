//! Which of the other side's packets have arrived.

use std::collections::VecDeque;
use std::ops::Range;

use crate::wire::Acks;

/// Each packet is acknowledged in this many sends, in case some of them are lost.
const REPEATS: usize = 8;

/// Acknowledgements reach at least this far back, for packets that come late.
const LEAST_REACH: u64 = 32;

/// Past this, a packet is too old to acknowledge.
const MOST_REACH: u64 = 4096;

#[derive(Debug, Default)]
pub(super) struct Received {
    /// Runs of packet numbers, oldest first.
    runs: VecDeque<Range<u64>>,
    /// Where the newest run ended at each of the last sends.
    ends: VecDeque<u64>,
}

impl Received {
    /// One past the newest number.
    pub(super) fn end(&self) -> u64 {
        self.runs.back().map_or(0, |run| run.end)
    }

    pub(super) fn contains(&self, number: u64) -> bool {
        let mut newest_first = self.runs.iter().rev();
        newest_first.find(|run| run.start <= number).is_some_and(|run| number < run.end)
    }

    pub(super) fn insert(&mut self, number: u64) {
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

    /// Lists the recent runs, newest first.
    pub(super) fn report(&mut self, runs: &mut Vec<Range<u64>>) {
        let end = self.end();
        let since = if self.ends.len() >= REPEATS { self.ends.pop_front().unwrap_or(0) } else { 0 };
        self.ends.push_back(end);
        let oldest = since.min(end.saturating_sub(LEAST_REACH)).max(end.saturating_sub(MOST_REACH));
        let recent =
            self.runs.iter().rev().take_while(|run| run.end > oldest).take(Acks::MOST_RUNS);
        runs.clear();
        runs.extend(recent.map(|run| run.start.max(oldest)..run.end));
    }
}
