//! The timeline that runners share, in integer nanoseconds.

use crate::SetupError;

/// Nanoseconds in a second, times the microhertz in a hertz.
const SCALE: u128 = 1_000_000_000 * 1_000_000;

/// A fixed rate of steps.
#[derive(Clone, Debug)]
pub(crate) struct Runner {
    pub(crate) name: String,
    microhertz: u64,
    /// The length of a step, in seconds.
    pub(crate) length: f64,
    /// The number of its next step, which is also how many have been.
    pub(crate) next: u64,
    /// When that step falls.
    pub(crate) due: u64,
}

impl Runner {
    pub(crate) fn new(name: &str, hz: f64) -> Result<Self, SetupError> {
        if !(1e-3..=1e6).contains(&hz) {
            return Err(SetupError::BadRate { runner: name.to_owned(), hz });
        }
        let microhertz = (hz * 1e6).round() as u64;
        Ok(Self { name: name.to_owned(), microhertz, length: hz.recip(), next: 0, due: 0 })
    }

    pub(crate) fn hz(&self) -> f64 {
        self.microhertz as f64 / 1e6
    }

    /// Computed from the step's number, so that rounding never adds up.
    pub(crate) fn time_of(&self, step: u64) -> u64 {
        u64::try_from(u128::from(step) * SCALE / u128::from(self.microhertz)).unwrap_or(u64::MAX)
    }

    pub(crate) fn go_to(&mut self, step: u64) {
        (self.next, self.due) = (step, self.time_of(step));
    }

    fn first_step_from(&self, time: u64) -> u64 {
        (u128::from(time) * u128::from(self.microhertz)).div_ceil(SCALE) as u64
    }
}

#[derive(Debug)]
pub(crate) struct Clock {
    pub(crate) runners: Vec<Runner>,
    /// Inside a step, the time at which it falls.
    pub(crate) now: u64,
    /// Inside a tick its number, and between ticks the next one's.
    pub(crate) tick: u64,
    /// The step length and step number of the hook that is running.
    pub(crate) ts: f32,
    pub(crate) length: f64,
    pub(crate) step: u64,
    /// Whether the running hook has run for this tick before.
    pub(crate) repeating: bool,
    pub(crate) end_frame: bool,
}

impl Clock {
    pub(crate) fn new(runners: Vec<Runner>) -> Self {
        let length = runners[0].length;
        Self {
            runners,
            now: 0,
            tick: 0,
            ts: length as f32,
            length,
            step: 0,
            repeating: false,
            end_frame: false,
        }
    }

    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        self.runners.iter().position(|runner| runner.name == name)
    }

    pub(crate) fn require(&self, name: &str, user: &str) -> Result<usize, SetupError> {
        self.find(name).ok_or_else(|| SetupError::UnknownRunner {
            user: user.to_owned(),
            runner: name.to_owned(),
            known: self.runners.iter().map(|runner| runner.name.clone()).collect(),
        })
    }

    /// When the next step of any of the runners in the bit set `among` falls.
    pub(crate) fn next_instant(&self, among: u8) -> u64 {
        let runners = self.runners.iter().enumerate().filter(|(index, _)| among >> index & 1 == 1);
        runners.map(|(_, runner)| runner.due).min().unwrap_or(u64::MAX)
    }

    /// Moves to `time` without running the steps on the way.
    pub(crate) fn jump_to(&mut self, time: u64) {
        self.now = time;
        self.runners.iter_mut().for_each(|runner| runner.go_to(runner.first_step_from(time)));
        self.rest();
    }

    pub(crate) fn set_length(&mut self, seconds: f64) {
        (self.ts, self.length) = (seconds as f32, seconds);
    }

    /// Sets what is seen outside of steps.
    pub(crate) fn rest(&mut self) {
        let main = &self.runners[0];
        (self.tick, self.step) = (main.next, main.next);
        self.set_length(main.length);
        self.repeating = false;
    }

    /// How far the time is from the runner's last step to its next, from 0 to 1.
    pub(crate) fn blend_fraction(&self, runner: usize) -> f32 {
        let runner = &self.runners[runner];
        let Some(last) = runner.next.checked_sub(1).map(|step| runner.time_of(step)) else {
            return 1.0;
        };
        (self.now.saturating_sub(last) as f64 / (runner.due - last).max(1) as f64).min(1.0) as f32
    }
}
