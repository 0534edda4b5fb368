//! When hooks run: phases, runners on one timeline, and the order within a phase.

mod clock;
mod execution_order;
mod job;
mod order;
mod pacing;
mod runner;
#[cfg(feature = "serde")]
mod saved;
mod stepper;
mod stepping;
mod system;

use std::borrow::Cow;
use std::time::Duration;

pub(crate) use clock::{Clock, Window};
pub use execution_order::ExecutionOrder;
use order::JobList;
use pacing::Pacing;
pub(crate) use runner::{Runner, RunnerSet};
#[cfg(feature = "serde")]
pub use saved::{SavedClock, SavedRunner};
pub(crate) use system::{System, SystemFn};

use crate::class::Member;
use crate::{ClassId, ForkError, SetupError, World};

/// What runs when, and how far stepping has come. Unlike the [`Clock`], no hook can reach it.
#[derive(Default)]
pub(crate) struct Schedule {
    pub(crate) jobs: JobList,
    pub(crate) pacing: Pacing,
    /// Whether a tick has begun and not yet ended. It can span frames.
    tick_open: bool,
    /// The runners that have stepped in the open tick, until its last hooks begin.
    stepped_in_tick: RunnerSet,
    /// Whether the world is inside a call that steps it.
    stepping: bool,
}

impl Schedule {
    pub(crate) fn is_stepping(&self) -> bool {
        self.stepping
    }

    pub(crate) fn fork(&self) -> Result<Self, ForkError> {
        Ok(Self { jobs: self.jobs.fork()?, pacing: self.pacing.clone(), ..*self })
    }

    /// Applies a binding to the hook named `hook` of each class, or of its part.
    pub(crate) fn rebind(
        &mut self,
        targets: &[(ClassId, Member)],
        hook: &str,
        binding: &Binding,
        clock: &Clock,
    ) -> Result<(), SetupError> {
        self.assert_between_steps();
        for (class, member) in targets {
            self.jobs.rebind(*class, member, hook, binding, clock)?;
        }
        Ok(())
    }

    fn assert_between_steps(&self) {
        assert!(
            !self.stepping,
            "a system cannot step the world or rebind hooks: do it between steps"
        );
    }
}

/// Code that runs around every tick, such as a server that sends what the tick changed.
pub trait Driver {
    /// Runs before the tick's first hook. [`Scope::tick`](crate::Scope::tick) is that tick.
    fn before_tick(&mut self, world: &mut World) {
        let _ = world;
    }

    /// Runs after the tick's last hook. [`Scope::tick`](crate::Scope::tick) is still that tick.
    fn after_tick(&mut self, world: &mut World) {
        let _ = world;
    }
}

impl Driver for () {}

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

/// Where in a frame a hook runs. Those that run together do so in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Moment {
    FrameStart,
    /// In each tick, before its phases.
    Timers,
    /// In each tick, after its steps and before the hooks that wait for its end.
    Rides,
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
    end_of_tick: Option<bool>,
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

    /// Makes a step hook wait until every runner has taken its last step of the tick, such as the
    /// tenth of physics at 500 Hz. It then runs once, if its own runner has stepped in that tick.
    pub fn end_of_tick(self, end_of_tick: bool) -> Self {
        Self { end_of_tick: Some(end_of_tick), ..self }
    }

    /// Turns the hook on or off.
    pub fn enabled(self, enabled: bool) -> Self {
        Self { enabled: Some(enabled), ..self }
    }
}

/// What [`World::advance`] does with a long frame.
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

/// What one call of [`World::advance`] did.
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
