//! How long a packet takes to the other side and its acknowledgement back.

use std::time::Duration;

/// What the jitter is taken to be at first, at most.
const FIRST_JITTER: Duration = Duration::from_millis(15);

/// A narrow link takes longer over a larger packet, which is no jitter. So only packets that differ
/// by this many bytes at most are compared.
const LIKE_SIZE: usize = 300;

/// A running estimate, smoothed as TCP's is. Samples leave out the other side's wait to acknowledge.
#[derive(Debug, Default)]
pub(super) struct RoundTrip {
    /// `None` before the first sample.
    latest: Option<Duration>,
    /// The size of the packet that it was measured on.
    latest_bytes: usize,
    smoothed: Duration,
    jitter: Duration,
}

impl RoundTrip {
    pub(super) fn latest(&self) -> Option<Duration> {
        self.latest
    }

    pub(super) fn smoothed(&self) -> Duration {
        self.smoothed
    }

    /// How far each sample lies from the one before, on average. A queue that grows evenly adds
    /// little to it.
    pub(super) fn jitter(&self) -> Duration {
        self.jitter
    }

    pub(super) fn add_sample(&mut self, sample: Duration, bytes: usize) {
        let is_like_the_last =
            std::mem::replace(&mut self.latest_bytes, bytes).abs_diff(bytes) <= LIKE_SIZE;
        let Some(before) = self.latest.replace(sample) else {
            self.smoothed = sample;
            self.jitter = (sample / 8).min(FIRST_JITTER);
            return;
        };
        if is_like_the_last {
            self.jitter = (self.jitter * 15 + before.abs_diff(sample)) / 16;
        }
        self.smoothed = (self.smoothed * 7 + sample) / 8;
    }

    /// A packet that a later one has overtaken, and that is older than this, is probably lost.
    pub(super) fn loss_timeout(&self) -> Duration {
        self.smoothed.max(self.latest.unwrap_or_default()) + self.jitter * 4
    }
}
