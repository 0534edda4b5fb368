//! The kinds of real time that a socket's driver needs.

use std::time::{Duration, Instant, SystemTime};

/// Measures frames. The first is of no length, so that time spent loading is not simulated.
#[derive(Debug, Default)]
pub(super) struct Stopwatch {
    last_lap: Option<Instant>,
}

impl Stopwatch {
    /// The time since the last lap.
    pub(super) fn running_time(&self) -> Duration {
        self.last_lap.map_or(Duration::ZERO, |last_lap| last_lap.elapsed())
    }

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

/// One reading of both of the system's clocks.
#[derive(Clone, Copy, Debug)]
pub(super) struct Now {
    /// The clock that never jumps.
    pub(super) instant: Instant,
    /// The UNIX time.
    pub(super) wall: Duration,
}

impl Now {
    pub(super) fn read() -> Self {
        Self { instant: Instant::now(), wall: unix_time(SystemTime::now()) }
    }
}

/// The UNIX time that tokens are checked against: the system's, without its brief jumps.
#[derive(Debug)]
pub(super) struct TokenClock {
    now: Duration,
    /// What the time would be if the system's clock had never jumped.
    steady: Duration,
    /// For how long the system's clock has disagreed with both.
    doubted_for: Duration,
}

impl TokenClock {
    /// A smaller step is an adjustment, and no jump.
    const LONGEST_STEP: Duration = Duration::from_secs(1);

    /// A jump that lasts this long is believed. A client goes on asking for longer.
    const SETTLING_TIME: Duration = Duration::from_secs(2);

    pub(super) fn new(wall: Duration) -> Self {
        Self { now: wall, steady: wall, doubted_for: Duration::ZERO }
    }

    /// The time after a frame that took `elapsed`, at whose end the system's clock shows `wall`.
    pub(super) fn advance(&mut self, elapsed: Duration, wall: Duration) -> Duration {
        self.now += elapsed;
        self.steady += elapsed;
        self.doubted_for += elapsed;
        let agrees_with = |time: Duration| time.abs_diff(wall) <= Self::LONGEST_STEP;
        if agrees_with(self.steady) {
            self.steady = wall;
        }
        if agrees_with(self.steady)
            || agrees_with(self.now)
            || self.doubted_for >= Self::SETTLING_TIME
        {
            self.now = wall;
            self.doubted_for = Duration::ZERO;
        }
        self.now
    }
}
