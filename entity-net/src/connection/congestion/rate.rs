//! Decides how fast to send, from one sample of the link after another.

use std::collections::VecDeque;
use std::time::Duration;

use super::sample::Sample;
use crate::MAX_PACKET_BYTES;
use crate::wire::IP_AND_UDP_BYTES;

/// Every size and rate here includes what IP and UDP add.
pub(super) const FULL_PACKET: f64 = (MAX_PACKET_BYTES + IP_AND_UDP_BYTES) as f64;

/// The rate to begin with: 2 Mbit/s.
const FIRST_RATE: f64 = 250_000.0;

/// It never sends slower than this: 48 kbit/s.
pub(super) const LEAST_RATE: f64 = 6_000.0;

/// How much faster than the link has delivered it sends, far from a known limit and close to one.
pub(super) const BOLD_GAIN: f64 = 3.0;
const CAREFUL_GAIN: f64 = 1.06;

/// The gain while the limit is a guess.
const GUESSING_GAIN: f64 = 2.0;

/// By this share the link may seem to pass its limit, only because that was not measured exactly.
const LIMIT_ERROR: f64 = 0.08;

/// A limit is forgotten when the game has kept below the rate for this long.
const FORGET_AFTER: Duration = Duration::from_secs(5);

/// The bandwidth is the best of this many samples at least, since one may be unlucky.
const LEAST_SAMPLES: usize = 3;

/// The rate to send at, and what it rests on. All rates are in bytes a second.
#[derive(Clone, Debug)]
pub(super) struct RateControl {
    rate: f64,
    /// The bandwidth when the link was last found full.
    limit: Option<f64>,
    /// Whether it was found full by a burst, before a sample could show how much it carries. The
    /// limit is then only what the game happened to send before.
    is_limit_a_guess: bool,
    /// The time and the rate of the recent samples, oldest first.
    samples: VecDeque<(Duration, f64)>,
    /// The best sample since the link was last found full.
    highest: f64,
    /// When the rate last held something back.
    last_limited: Duration,
}

impl RateControl {
    pub(super) fn new() -> Self {
        Self {
            rate: FIRST_RATE,
            limit: None,
            is_limit_a_guess: false,
            samples: VecDeque::new(),
            highest: 0.0,
            last_limited: Duration::ZERO,
        }
    }

    pub(super) fn rate(&self) -> f64 {
        self.rate
    }

    /// Whether it has yet to find the link's limit.
    pub(super) fn is_starting(&self) -> bool {
        self.limit.is_none()
    }

    /// The most that the link has carried of late.
    pub(super) fn bandwidth(&self) -> f64 {
        self.samples.iter().map(|&(_, rate)| rate).fold(LEAST_RATE, f64::max)
    }

    /// The most that the link has carried since it was last found full.
    pub(super) fn highest_bandwidth(&self) -> f64 {
        self.highest
    }

    /// The rate that the link is known to carry, once it has been found full.
    pub(super) fn found(&self) -> Option<f64> {
        Some(self.limit?.max(self.bandwidth()))
    }

    /// Takes the rate that a sample carried, and keeps it for `memory`.
    pub(super) fn add_sample(&mut self, now: Duration, carried: f64, memory: Duration) {
        self.samples.push_back((now, carried));
        self.highest = self.highest.max(carried);
        while self.samples.len() > LEAST_SAMPLES && now - self.samples[0].0 > memory {
            self.samples.pop_front();
        }
    }

    /// The last sample met no congestion. The further the link has gone past its old limit, the
    /// faster the rate grows.
    pub(super) fn speed_up(&mut self, now: Duration, sample: &Sample) {
        if sample.limited_share > 0.0 {
            self.last_limited = now;
        } else if self.limit.is_some() && now - self.last_limited > FORGET_AFTER {
            self.limit = None;
            self.rate = self.rate.max(FIRST_RATE);
        }
        let bandwidth = self.bandwidth();
        let gain = match self.limit {
            Some(_) if self.is_limit_a_guess => GUESSING_GAIN,
            Some(limit) => (bandwidth / limit - LIMIT_ERROR).clamp(CAREFUL_GAIN, BOLD_GAIN),
            None => BOLD_GAIN,
        };
        // A game that sends less than it may shows nothing of the link, and keeps its rate.
        let is_measure_of_the_link = self.limit.is_some() && sample.was_always_limited();
        let least = if is_measure_of_the_link { LEAST_RATE } else { self.rate };
        self.rate = least.max(bandwidth * gain);
    }

    /// Sending faster has not made the link carry more, so this is its limit.
    pub(super) fn note_plateau(&mut self) {
        self.limit = self.limit.map(|_| self.bandwidth());
        self.is_limit_a_guess = false;
    }

    /// The limit that was just found rests on no sample of a full link.
    pub(super) fn doubt_limit(&mut self) {
        self.is_limit_a_guess = true;
    }

    /// The link was full all through the last sample, so the older ones no longer count.
    pub(super) fn trust_last_sample(&mut self) {
        self.samples.drain(..self.samples.len().saturating_sub(1));
    }

    /// The link is full: sends at this `share` of its bandwidth, to let its queue empty.
    pub(super) fn slow_down(&mut self, now: Duration, share: f64) {
        // The first samples are short, and most are of the pauses between bursts.
        if !self.is_starting() {
            self.samples.drain(..self.samples.len().saturating_sub(LEAST_SAMPLES));
        }
        let bandwidth = self.bandwidth();
        self.limit = Some(bandwidth);
        self.is_limit_a_guess = false;
        self.highest = bandwidth;
        self.last_limited = now;
        self.rate = self.rate.min(bandwidth * share).max(LEAST_RATE);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gives the rate after so many samples of 200 ms from `start` on, of a sender that is limited
    /// by the rate on a link that carries it all, or else sends only `idle_rate`.
    fn run(control: &mut RateControl, start: u32, samples: u32, idle_rate: Option<f64>) -> f64 {
        for at in start..start + samples {
            let now = Duration::from_millis(200) * at;
            let carried = idle_rate.unwrap_or(control.rate());
            let limited_share = if idle_rate.is_some() { 0.0 } else { 1.0 };
            control.add_sample(now, carried, Duration::from_secs(1));
            control.speed_up(now, &Sample { limited_share, ..Sample::of_a_full_link(carried, 50) });
        }
        control.rate()
    }

    fn full_at(bandwidth: f64) -> RateControl {
        let mut control = RateControl::new();
        control.add_sample(Duration::ZERO, bandwidth, Duration::from_secs(1));
        control.slow_down(Duration::ZERO, 0.8);
        control
    }

    #[test]
    fn it_triples_until_the_link_is_found_full() {
        assert_eq!(run(&mut RateControl::new(), 0, 2, None), FIRST_RATE * 9.0);
    }

    #[test]
    fn it_is_careful_near_a_limit_and_bold_far_past_it() {
        let mut control = full_at(100_000.0);
        assert_eq!((control.rate(), control.found()), (80_000.0, Some(100_000.0)));
        assert_eq!(run(&mut control, 1, 1, None), 106_000.0);
        assert!(run(&mut control, 2, 8, None) > 1_000_000.0);
    }

    #[test]
    fn it_doubles_from_a_limit_that_is_a_guess_until_the_link_is_full_again() {
        let mut control = full_at(20_000.0);
        control.doubt_limit();
        assert_eq!(run(&mut control, 1, 2, None), 80_000.0);
        control.slow_down(Duration::from_millis(400), 0.8);
        assert_eq!(run(&mut control, 3, 1, None), 40_000.0 * CAREFUL_GAIN);
    }

    #[test]
    fn a_quiet_game_keeps_its_rate_and_then_forgets_the_limit() {
        let mut control = full_at(100_000.0);
        assert_eq!(run(&mut control, 1, 25, Some(1_000.0)), 106_000.0);
        assert_eq!(run(&mut control, 26, 1, Some(1_000.0)), FIRST_RATE);
        assert_eq!(control.found(), None);
    }
}
