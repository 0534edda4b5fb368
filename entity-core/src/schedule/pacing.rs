//! How much simulated time a frame gets.

use std::time::Duration;

use super::TimeMode;
use crate::SetupError;

/// The settings that turn a frame's length into simulated time.
#[derive(Clone)]
pub(crate) struct Pacing {
    mode: TimeMode,
    scale: f64,
    /// The fraction of a nanosecond that scaling left over.
    carry: f64,
}

/// A frame's simulated time, in scaled nanoseconds.
pub(super) struct FrameBudget {
    /// The part whose steps run.
    pub(super) to_step: u64,
    /// The part past the [`TimeMode`]'s bound.
    pub(super) excess: u64,
}

impl Default for Pacing {
    fn default() -> Self {
        Self { mode: TimeMode::default(), scale: 1.0, carry: 0.0 }
    }
}

impl Pacing {
    pub(crate) fn mode(&self) -> TimeMode {
        self.mode
    }

    pub(crate) fn set_mode(&mut self, mode: TimeMode) {
        self.mode = mode;
    }

    pub(crate) fn scale(&self) -> f64 {
        self.scale
    }

    pub(crate) fn set_scale(&mut self, scale: f64) -> Result<(), SetupError> {
        if !(scale >= 0.0 && scale.is_finite()) {
            return Err(SetupError::BadTimeScale { scale });
        }
        self.scale = scale;
        Ok(())
    }

    /// Forgets what earlier frames left over.
    pub(crate) fn restart(&mut self) {
        self.carry = 0.0;
    }

    /// Splits a frame's time at the mode's bound, or at `lowest_bound` if that is higher.
    pub(super) fn budget(&mut self, time: Duration, lowest_bound: Duration) -> FrameBudget {
        let bounded = match self.mode {
            TimeMode::CatchUp(bound) | TimeMode::Skip(bound) => time.min(bound.max(lowest_bound)),
            TimeMode::Unbounded => time,
        };
        let excess = self.scaled(time - bounded);
        let to_step = self.scaled(bounded);
        FrameBudget { to_step, excess }
    }

    fn scaled(&mut self, time: Duration) -> u64 {
        let nanos = u64::try_from(time.as_nanos()).unwrap_or(u64::MAX);
        if self.scale == 1.0 {
            return nanos;
        }
        let exact = nanos as f64 * self.scale + self.carry;
        self.carry = exact.fract();
        exact as u64
    }
}
