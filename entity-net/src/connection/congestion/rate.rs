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
        self.highest = bandwidth;
        self.last_limited = now;
        self.rate = self.rate.min(bandwidth * share).max(LEAST_RATE);
    }
}
