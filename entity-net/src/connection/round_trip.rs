//! How long an acknowledgement takes to come back.

use std::time::Duration;

/// How long to wait for an acknowledgement before any round trip is measured.
const FIRST_TIMEOUT: Duration = Duration::from_millis(300);

/// A running estimate, smoothed as TCP's is.
#[derive(Debug, Default)]
pub(super) struct RoundTrip {
    smoothed: Duration,
    /// How far samples lie from `smoothed`, on average. `None` before the first.
    deviation: Option<Duration>,
}

impl RoundTrip {
    pub(super) fn smoothed(&self) -> Duration {
        self.smoothed
    }

    pub(super) fn add_sample(&mut self, sample: Duration) {
        let Some(deviation) = self.deviation else {
            self.smoothed = sample;
            self.deviation = Some(sample / 4);
            return;
        };
        self.deviation = Some((deviation * 3 + self.smoothed.abs_diff(sample)) / 4);
        self.smoothed = (self.smoothed * 7 + sample) / 8;
    }

    /// A packet that has no acknowledgement after this long is probably lost.
    pub(super) fn loss_timeout(&self) -> Duration {
        match self.deviation {
            Some(deviation) => self.smoothed + deviation * 4,
            None => FIRST_TIMEOUT,
        }
    }
}
