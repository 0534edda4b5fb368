//! A fixed rate of steps, on a timeline of integer nanoseconds.

use crate::SetupError;

/// Nanoseconds in a second, times the microhertz in a hertz.
const SCALE: u128 = 1_000_000_000 * 1_000_000;

/// The index of the runner whose steps are the ticks.
pub(super) const TICK_RUNNER: usize = 0;

/// A fixed rate of steps, and how many it has taken.
#[derive(Clone, Debug)]
pub(crate) struct Runner {
    name: String,
    microhertz: u64,
    step_seconds: f64,
    next_step: u64,
    /// When `next_step` falls.
    due: u64,
}

impl Runner {
    pub(crate) fn new(name: &str, hz: f64) -> Result<Self, SetupError> {
        if !(1e-3..=1e6).contains(&hz) {
            return Err(SetupError::BadRate { runner: name.to_owned(), hz });
        }
        let microhertz = (hz * 1e6).round() as u64;
        Ok(Self {
            name: name.to_owned(),
            microhertz,
            step_seconds: hz.recip(),
            next_step: 0,
            due: 0,
        })
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn hz(&self) -> f64 {
        self.microhertz as f64 / 1e6
    }

    pub(super) fn step_seconds(&self) -> f64 {
        self.step_seconds
    }

    /// The number of its next step, which is also how many have been.
    pub(crate) fn next_step(&self) -> u64 {
        self.next_step
    }

    /// When its next step falls.
    pub(super) fn due(&self) -> u64 {
        self.due
    }

    /// Computed from the step's number, so that rounding never adds up.
    pub(super) fn time_of(&self, step: u64) -> u64 {
        u64::try_from(u128::from(step) * SCALE / u128::from(self.microhertz)).unwrap_or(u64::MAX)
    }

    /// Counts its next step as taken.
    pub(super) fn take_step(&mut self) {
        self.set_next_step(self.next_step + 1);
    }

    /// Makes its next step the first that falls at `time` or later.
    pub(super) fn jump_to(&mut self, time: u64) {
        self.set_next_step((u128::from(time) * u128::from(self.microhertz)).div_ceil(SCALE) as u64);
    }

    fn set_next_step(&mut self, step: u64) {
        self.next_step = step;
        self.due = self.time_of(step);
    }
}

/// A set of runners, by index.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RunnerSet(u8);

impl RunnerSet {
    /// How many runners a world can have.
    pub(crate) const CAPACITY: usize = u8::BITS as usize;
    pub(super) const NONE: Self = Self(0);
    pub(super) const ALL: Self = Self(u8::MAX);

    pub(super) fn insert(&mut self, runner: usize) {
        self.0 |= 1 << runner;
    }

    pub(super) fn insert_all(&mut self, other: Self) {
        self.0 |= other.0;
    }

    pub(super) fn contains(self, runner: usize) -> bool {
        self.0 & (1 << runner) != 0
    }

    pub(super) fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}
