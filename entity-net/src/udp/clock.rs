//! The two kinds of real time that a socket's driver needs.

use std::time::{Duration, Instant, SystemTime};

/// Measures frames. The first is of no length, so that time spent loading is not simulated.
#[derive(Debug, Default)]
pub(super) struct Stopwatch {
    last_lap: Option<Instant>,
}

impl Stopwatch {
    /// The time since the last call.
    pub(super) fn lap(&mut self) -> Duration {
        let now = Instant::now();
        match self.last_lap.replace(now) {
            Some(last_lap) => now - last_lap,
            None => Duration::ZERO,
        }
    }
}

/// Tokens are dated in UNIX time.
pub(super) fn unix_time(time: SystemTime) -> Duration {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()
}
