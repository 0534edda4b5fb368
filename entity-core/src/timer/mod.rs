//! Deadlines as plain data, and the hooks that run when they pass.

mod firing;
mod hook;
mod runs;
#[cfg(feature = "serde")]
mod saved;
mod sync;

use std::fmt;
use std::num::NonZeroU64;
use std::time::Duration;

pub(crate) use firing::Deadlines;
pub(crate) use hook::{TimerHook, TimerSite};
pub(crate) use runs::PredictedRuns;

use crate::Scope;
use crate::schedule::Window;

/// A repeating timer whose period is shorter than this share of a tick runs once in each.
const MOST_RUNS_IN_A_TICK: u64 = 100;

/// A deadline in simulated time. The default is stopped.
///
/// It is plain data: it can sit in an enum or a `Vec`, and it syncs and rolls back like a number.
/// In a field of its own it can have an `#[on_timer]` hook, which runs in the first tick at or past
/// the deadline, before that tick's phases. To restart a timer, assign a new one.
///
/// ```
/// use std::time::Duration;
/// use entity_core::{Timer, prelude::*};
///
/// #[entity]
/// struct Mine {
///     #[sync]
///     fuse: Timer,
/// }
///
/// #[entity]
/// impl Mine {
///     fn on_constructed(&mut self, ctx: &mut Ctx<Self>) {
///         if ctx.is_server() {
///             self.fuse = Timer::after(ctx, Duration::from_secs(3));
///         }
///     }
///
///     #[on_timer(fuse)]
///     fn explode(&mut self, ctx: &mut Ctx<Self>) {
///         ctx.destroy(ctx.me());
///     }
/// }
///
/// let mut world = World::builder().register::<Mine>().build()?;
/// let mine = world.spawn::<Mine>(|_| ());
/// (0..50).for_each(|_| world.step());
/// assert_eq!(world.get(mine).unwrap().fuse.remaining(&world), Duration::from_secs(2));
/// (0..101).for_each(|_| world.step());
/// assert!(!world.is_alive(mine));
/// # Ok::<(), entity_core::SetupError>(())
/// ```
///
/// # On a client
///
/// A client predicts ahead of the server and shows the rest of the world behind it. A timer counts
/// down by the time of whatever holds it, so it reaches zero when its effect shows: by the client's
/// own ticks if it was started there or is in a predicted field, and else by the server's ticks as
/// they are shown. A predicted entity's step reads every timer as the server will in that tick.
#[doc(alias = "SyncTimer", alias = "cooldown")]
#[derive(Clone, Copy, Default)]
pub struct Timer {
    /// The deadline in nanoseconds, plus one. `None` while stopped.
    end: Option<NonZeroU64>,
    /// In nanoseconds. `None` if it runs once.
    period: Option<NonZeroU64>,
    /// Whether it counts down by the server's ticks as a client shows them, because it came from
    /// there into a field that is not predicted. This is never synced.
    is_followed: bool,
}

/// The time that a timer is read against.
struct Reading {
    now: u64,
    /// An earlier deadline has had its tick.
    first_unchecked: u64,
}

impl Timer {
    /// A timer that ends once, `delay` from now.
    #[must_use = "a timer does nothing until it is kept in a field"]
    pub fn after(scope: &impl Scope, delay: Duration) -> Self {
        let clock = &scope.__world().core.clock;
        // With no delay, it is still the next check of timers that finds it, and never the one
        // that is under way.
        let deadline = clock.now().saturating_add(nanos(delay)).max(clock.first_unchecked());
        Self::default().with_deadline(deadline)
    }

    /// A timer that ends `period` from now, and again after each further `period`, with no drift.
    ///
    /// If the period is shorter than a tick, its hook runs several times in one. A period under a
    /// hundredth of a tick, such as zero, means once a tick. Time that the world skips counts as
    /// one period.
    #[must_use = "a timer does nothing until it is kept in a field"]
    pub fn every(scope: &impl Scope, period: Duration) -> Self {
        Self { period: NonZeroU64::new(nanos(period).max(1)), ..Self::after(scope, period) }
    }

    /// Stops it, so that its hook does not run.
    pub fn stop(&mut self) {
        *self = Self::default();
    }

    /// Whether the tick in which it ends is still to come. One that repeats runs until it is stopped.
    pub fn is_running(self, scope: &impl Scope) -> bool {
        self.deadline_from(self.reading(scope).first_unchecked).is_some()
    }

    /// The time until it next ends. It is zero exactly when the timer is not running.
    pub fn remaining(self, scope: &impl Scope) -> Duration {
        let Reading { now, first_unchecked } = self.reading(scope);
        let left = |deadline: u64| Duration::from_nanos(deadline.saturating_sub(now).max(1));
        self.deadline_from(first_unchecked).map_or(Duration::ZERO, left)
    }

    fn reading(self, scope: &impl Scope) -> Reading {
        let core = scope.__world().core;
        match core.clock.followed() {
            Some(now) if self.is_followed && !core.clock.is_predicting() => {
                Reading { now, first_unchecked: now.saturating_add(1) }
            }
            _ => Reading { now: core.clock.now(), first_unchecked: core.clock.first_unchecked() },
        }
    }

    /// Its deadline, which for a stopped timer is later than any other.
    #[inline]
    fn deadline(self) -> u64 {
        self.end.map_or(0, NonZeroU64::get).wrapping_sub(1)
    }

    fn with_deadline(self, deadline: u64) -> Self {
        Self { end: NonZeroU64::new(deadline.saturating_add(1)), ..self }
    }

    /// The first of its deadlines that is not before `time`.
    fn deadline_from(self, time: u64) -> Option<u64> {
        let deadline = self.end?.get() - 1;
        if deadline >= time {
            return Some(deadline);
        }
        let period = self.period?.get();
        Some(deadline.saturating_add((time - deadline).div_ceil(period).saturating_mul(period)))
    }

    /// What it is once its hook has begun to run in `window`.
    fn after_firing(self, window: Window) -> Self {
        let Some(period) = self.period else { return Self::default() };
        let is_too_fast = period.get() < (window.last - window.first) / MOST_RUNS_IN_A_TICK;
        let passed = if is_too_fast { window.last } else { self.deadline() };
        let next = self.deadline_from(passed.saturating_add(1).max(window.first));
        next.map_or_else(Self::default, |deadline| self.with_deadline(deadline))
    }
}

fn nanos(duration: Duration) -> u64 {
    u64::try_from(duration.as_nanos()).unwrap_or(u64::MAX)
}

/// Timers are equal if their deadlines and periods are.
impl PartialEq for Timer {
    fn eq(&self, other: &Self) -> bool {
        (self.end, self.period) == (other.end, other.period)
    }
}

impl Eq for Timer {}

/// Prints as `Timer(stopped)`, `Timer(at 3s)` or `Timer(at 3s, every 500ms)`, in simulated time.
impl fmt::Debug for Timer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let at = Duration::from_nanos(self.deadline());
        match (self.end, self.period) {
            (None, _) => f.write_str("Timer(stopped)"),
            (Some(_), None) => write!(f, "Timer(at {at:?})"),
            (Some(_), Some(period)) => {
                write!(f, "Timer(at {at:?}, every {:?})", Duration::from_nanos(period.get()))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TICK: Window = Window { first: 1001, last: 2000 };

    fn repeating(deadline: u64, period: u64) -> Timer {
        Timer { period: NonZeroU64::new(period), ..Timer::default() }.with_deadline(deadline)
    }

    #[test]
    fn the_next_deadline_keeps_the_phase_of_the_first() {
        assert_eq!(repeating(1100, 300).after_firing(TICK).deadline(), 1400);
        assert_eq!(repeating(50, 300).after_firing(TICK).deadline(), 1250, "the rest was skipped");
        assert_eq!(repeating(1100, 3).after_firing(TICK).deadline(), 2003, "once a tick");
    }

    #[test]
    fn times_at_the_end_of_the_clock_do_not_overflow() {
        assert_eq!(repeating(1500, u64::MAX).after_firing(TICK).deadline(), u64::MAX - 1);
        assert_eq!(repeating(0, 2).deadline_from(u64::MAX), Some(u64::MAX));
        assert_eq!(Timer::default().deadline_from(0), None);
    }
}
