//! One client's share of [`Config::byte_budget`](crate::Config::byte_budget).

use std::time::Duration;

/// The bytes that may be sent to one client.
#[derive(Debug)]
pub(super) struct Budget {
    bytes_per_second: Option<u32>,
    /// It goes below zero by one chunk at most.
    credit: f64,
    /// `None` before the first send.
    last_earned: Option<Duration>,
}

impl Budget {
    pub(super) fn new(bytes_per_second: Option<u32>) -> Self {
        Self { bytes_per_second, credit: 0.0, last_earned: None }
    }

    /// Earns for the real time since the last send. No more is saved up than for that time, or for
    /// the usual `interval` between sends.
    pub(super) fn earn(&mut self, now: Duration, interval: Duration) {
        let Some(rate) = self.bytes_per_second.map(f64::from) else { return };
        let elapsed = self.last_earned.replace(now).map_or(interval, |last| now - last);
        let most = rate * elapsed.max(interval).as_secs_f64();
        self.credit = (self.credit + rate * elapsed.as_secs_f64()).min(most);
    }

    pub(super) fn spend(&mut self, bytes: usize) {
        self.credit -= bytes as f64;
    }

    pub(super) fn waive_debt(&mut self) {
        self.credit = self.credit.max(0.0);
    }

    pub(super) fn credit(&self) -> f64 {
        if self.bytes_per_second.is_some() { self.credit } else { f64::INFINITY }
    }
}
