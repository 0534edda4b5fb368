//! The worst of the last few seconds.

use std::collections::VecDeque;

use super::JUMP_SECONDS;

/// A measurement, and when it was made.
#[derive(Clone, Copy, Debug)]
struct Reading {
    time: f64,
    value: f64,
}

/// The largest of the recent readings.
#[derive(Debug)]
pub(super) struct RecentMax {
    /// Each is smaller and newer than the one before it.
    readings: VecDeque<Reading>,
    memory: f64,
    /// A reading that is higher than a later one by more than this is from a stall.
    stall: f64,
    /// When the last stall ended.
    stall_end: Option<f64>,
}

impl RecentMax {
    pub(super) fn new(memory_seconds: f64, tick_rate: f64) -> Self {
        Self {
            readings: VecDeque::new(),
            memory: memory_seconds * tick_rate,
            stall_end: None,
            stall: JUMP_SECONDS * tick_rate,
        }
    }

    pub(super) fn set_shortest_stall(&mut self, ticks: f64) {
        self.stall = ticks;
    }

    pub(super) fn clear(&mut self) {
        self.readings.clear();
    }

    /// Whether a stall has ended in the last `ticks`.
    pub(super) fn has_stalled_within(&self, now: f64, ticks: f64) -> bool {
        self.stall_end.is_some_and(|end| now - end < ticks)
    }

    /// Drops the readings from before `time`.
    pub(super) fn forget_before(&mut self, time: f64) {
        while self.readings.pop_front_if(|old| old.time < time).is_some() {}
    }

    /// Adds a reading, and gives the largest that it remembers.
    pub(super) fn add(&mut self, now: f64, value: f64) -> f64 {
        self.forget_before(now - self.memory);
        // A reading far above this one is from a stall, and says nothing about the link.
        while self.readings.pop_front_if(|old| old.value - value > self.stall).is_some() {
            self.stall_end = Some(now);
        }
        while self.readings.pop_back_if(|old| old.value <= value).is_some() {}
        self.readings.push_back(Reading { time: now, value });
        self.readings[0].value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_the_largest_reading_within_its_memory() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut recent, mut all) = (RecentMax::new(2.0, 50.0), Vec::new());
        for now in 0..1000 {
            all.push(rng.f64() * 20.0);
            let expected = all.iter().rev().take(101).copied().fold(0.0, f64::max);
            assert_eq!(recent.add(now as f64, all[now]), expected);
        }
    }

    #[test]
    fn a_stall_is_forgotten_as_soon_as_it_is_over() {
        let mut recent = RecentMax::new(2.0, 50.0);
        recent.add(0.0, 100.0);
        assert_eq!(recent.add(1.0, 3.0), 3.0);
    }
}
