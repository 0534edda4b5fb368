//! The time that both clocks are measured against.

use std::time::Duration;

/// The client's own time, which runs at the server's time scale.
#[derive(Debug)]
pub(crate) struct LocalTime {
    tick_rate: f64,
    time: Duration,
    scale: f64,
    /// The number of the packet that gave the scale.
    scale_packet: u64,
}

impl LocalTime {
    pub(crate) fn new(tick_rate: f64) -> Self {
        Self { tick_rate, time: Duration::ZERO, scale: 1.0, scale_packet: 0 }
    }

    /// In ticks.
    pub(crate) fn now(&self) -> f64 {
        self.in_ticks(self.time)
    }

    pub(crate) fn in_ticks(&self, time: Duration) -> f64 {
        time.as_secs_f64() * self.tick_rate
    }

    pub(crate) fn period(&self) -> Duration {
        Duration::from_secs_f64(self.tick_rate.recip())
    }

    pub(crate) fn is_paused(&self) -> bool {
        self.scale == 0.0
    }

    /// How much of it passes in some real time.
    pub(crate) fn scaled(&self, real: Duration) -> Duration {
        scaled(real, self.scale)
    }

    pub(crate) fn advance(&mut self, real: Duration) {
        self.time = self.time.saturating_add(self.scaled(real));
    }

    /// Takes the scale from a packet, unless a newer one gave it. True if that changed it.
    pub(crate) fn set_scale(&mut self, scale: f64, packet: u64) -> bool {
        if packet < self.scale_packet {
            return false;
        }
        self.scale_packet = packet;
        std::mem::replace(&mut self.scale, scale) != scale
    }
}

/// `time` times `scale`, with no rounding at 1 and no overflow.
pub(crate) fn scaled(time: Duration, scale: f64) -> Duration {
    if scale == 1.0 {
        return time;
    }
    Duration::try_from_secs_f64(time.as_secs_f64() * scale).unwrap_or(Duration::MAX)
}
