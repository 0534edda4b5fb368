//! When hooks run: phases, runners on one timeline, and the order within a phase.

mod clock;
mod order;
mod stepping;

use std::borrow::Cow;
use std::time::Duration;

pub(crate) use clock::{Clock, Runner};
pub use order::ExecutionOrder;
pub(crate) use order::{Schedule, StepHook, Work};
pub use stepping::Driver;

/// The parts of a step, in the order that they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Phase {
    /// Reads sensors and inputs: `on_pre_update`. Off by default.
    Acquisition,
    /// Decides and acts: `on_update`.
    Control,
    /// Steps physics: `on_physics_update`. Off by default.
    Physics,
    /// Looks at the step's result: `on_late_update`.
    Validation,
    /// Records and sends: `on_post_update`. Off by default.
    Export,
}

/// Where in a frame a hook runs, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Moment {
    FrameStart,
    Step(Phase),
    FrameEnd,
}

/// Where a step hook runs. What a binding leaves unset stays as it was.
///
/// ```
/// # use entity_core::prelude::*;
/// let slow = Binding::new().runner("capture").priority(-1);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Binding {
    runner: Option<Cow<'static, str>>,
    phase: Option<Phase>,
    priority: Option<i32>,
    enabled: Option<bool>,
}

impl Binding {
    /// A binding that changes nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Runs the hook on this runner. The default is `"robot"`.
    pub fn runner(self, name: impl Into<Cow<'static, str>>) -> Self {
        Self { runner: Some(name.into()), ..self }
    }

    /// Runs the hook in this phase.
    pub fn phase(self, phase: Phase) -> Self {
        Self { phase: Some(phase), ..self }
    }

    /// Within a phase, lower priorities run first. The default is 0.
    pub fn priority(self, priority: i32) -> Self {
        Self { priority: Some(priority), ..self }
    }

    /// Turns the hook on or off.
    pub fn enabled(self, enabled: bool) -> Self {
        Self { enabled: Some(enabled), ..self }
    }
}

/// What [`World::advance`](crate::World::advance) does with a long frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TimeMode {
    /// Simulates this much of a frame at most. No step is skipped, so simulated time falls behind
    /// real time. This is the default, with 250 ms.
    CatchUp(Duration),
    /// Simulates this much of a frame at most, and skips the steps before that to hold real time.
    Skip(Duration),
    /// Runs every step, however long that takes.
    Unbounded,
}

impl Default for TimeMode {
    fn default() -> Self {
        Self::CatchUp(Duration::from_millis(250))
    }
}

/// What one call of [`World::advance`](crate::World::advance) did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Frame {
    steps: u64,
    dropped: Duration,
}

impl Frame {
    /// How many steps of runner 0 ran.
    pub fn steps(self) -> u64 {
        self.steps
    }

    /// The simulated time whose steps did not run: past the [`TimeMode`]'s bound, or after a hook
    /// called [`Ctx::end_frame`](crate::Ctx::end_frame).
    pub fn dropped(self) -> Duration {
        self.dropped
    }
}
