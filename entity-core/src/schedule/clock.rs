//! The timeline that runners share, in integer nanoseconds.

use super::runner::{Runner, RunnerSet, TICK_RUNNER};
use crate::SetupError;

/// The time that one check of timers covers: from just after the check before it, to its own.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Window {
    pub(crate) first: u64,
    pub(crate) last: u64,
}

/// The simulated time, each runner's progress, and what a hook is told about its step.
#[derive(Clone, Debug)]
pub(crate) struct Clock {
    runners: Vec<Runner>,
    now: u64,
    tick: u64,
    /// The length of the running hook's step in seconds, in both precisions that hooks ask for.
    ts: f32,
    ts_f64: f64,
    step_count: u64,
    replaying: bool,
    in_replay: bool,
    frame_end_requested: bool,
    /// Whether a predicted entity's step is running, or a hook that it has caused.
    predicting: bool,
    /// The earliest deadline that no tick has checked yet.
    first_unchecked: u64,
    /// On a client, when the last of the server's ticks that it shows fell.
    followed: Option<u64>,
}

impl Clock {
    pub(crate) fn new(runners: Vec<Runner>) -> Self {
        let seconds = runners[TICK_RUNNER].step_seconds();
        Self {
            runners,
            now: 0,
            tick: 0,
            ts: seconds as f32,
            ts_f64: seconds,
            step_count: 0,
            replaying: false,
            in_replay: false,
            frame_end_requested: false,
            predicting: false,
            first_unchecked: 0,
            followed: None,
        }
    }

    /// Inside a step, the time at which it falls.
    #[inline]
    pub(crate) fn now(&self) -> u64 {
        self.now
    }

    /// Inside a tick its number, and between ticks the next one's.
    #[inline]
    pub(crate) fn tick(&self) -> u64 {
        self.tick
    }

    #[inline]
    pub(crate) fn ts(&self) -> f32 {
        self.ts
    }

    #[inline]
    pub(crate) fn ts_f64(&self) -> f64 {
        self.ts_f64
    }

    /// How many steps the running hook's runner took before this one.
    #[inline]
    pub(crate) fn step_count(&self) -> u64 {
        self.step_count
    }

    /// Whether the running hook has run for this tick before.
    #[inline]
    pub(crate) fn is_replaying(&self) -> bool {
        self.replaying
    }

    #[inline]
    pub(crate) fn set_replaying(&mut self, replaying: bool) {
        self.replaying = replaying;
    }

    /// Whether the present tick has run before. A hook may still run in it for the first time.
    pub(crate) fn is_in_replay(&self) -> bool {
        self.in_replay
    }

    pub(super) fn set_in_replay(&mut self, in_replay: bool) {
        self.in_replay = in_replay;
    }

    /// Whether a predicted entity's step is running, or a hook that it has caused.
    pub(crate) fn is_predicting(&self) -> bool {
        self.predicting
    }

    #[inline]
    pub(crate) fn set_predicting(&mut self, predicting: bool) {
        self.predicting = predicting;
    }

    /// The earliest deadline that no tick has checked yet.
    #[inline]
    pub(crate) fn first_unchecked(&self) -> u64 {
        self.first_unchecked
    }

    /// On a client, when the last of the server's ticks that it shows fell.
    pub(crate) fn followed(&self) -> Option<u64> {
        self.followed
    }

    /// Counts the deadlines up to the present as checked.
    pub(crate) fn mark_checked(&mut self) {
        self.first_unchecked = self.now.saturating_add(1);
    }

    /// How much time has had its deadlines checked since `tick` had.
    pub(crate) fn checked_since(&self, tick: u64) -> u64 {
        self.first_unchecked.saturating_sub(self.tick_runner().time_of(tick).saturating_add(1))
    }

    /// The deadlines that fall to `tick`, if no tick before it is skipped.
    pub(crate) fn window_of(&self, tick: u64) -> Window {
        let runner = self.tick_runner();
        let first = tick.checked_sub(1).map_or(0, |last| runner.time_of(last).saturating_add(1));
        Window { first, last: runner.time_of(tick) }
    }

    /// Notes that a server's `tick` is shown. Gives the time that this passes, if any.
    pub(super) fn follow_tick(&mut self, tick: u64) -> Option<Window> {
        let Window { first, last } = self.window_of(tick);
        let first = self.followed.replace(last).map_or(first, |shown| shown.saturating_add(1));
        (first <= last).then_some(Window { first, last })
    }

    pub(crate) fn forget_followed(&mut self) {
        self.followed = None;
    }

    /// Whether a hook has asked for its step to be the frame's last.
    pub(super) fn frame_end_requested(&self) -> bool {
        self.frame_end_requested
    }

    pub(crate) fn set_frame_end_requested(&mut self, requested: bool) {
        self.frame_end_requested = requested;
    }

    pub(crate) fn runners(&self) -> &[Runner] {
        &self.runners
    }

    pub(crate) fn tick_runner(&self) -> &Runner {
        &self.runners[TICK_RUNNER]
    }

    /// The index of the runner with this name.
    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        self.runners.iter().position(|runner| runner.name() == name)
    }

    /// [`find`](Self::find), with an error that names the `user` of the runner.
    pub(crate) fn require(&self, name: &str, user: &str) -> Result<usize, SetupError> {
        self.find(name).ok_or_else(|| SetupError::UnknownRunner {
            user: user.to_owned(),
            runner: name.to_owned(),
            known: self.runners.iter().map(|runner| runner.name().to_owned()).collect(),
        })
    }

    /// How far the time is from the runner's last step to its next, from 0 to 1.
    pub(crate) fn blend_fraction(&self, runner: usize) -> f32 {
        let runner = &self.runners[runner];
        let Some(last_step) = runner.next_step().checked_sub(1) else { return 1.0 };
        let last = runner.time_of(last_step);
        let period = (runner.due() - last).max(1);
        (self.now.saturating_sub(last) as f64 / period as f64).min(1.0) as f32
    }

    /// When the next step of any of these runners falls.
    pub(super) fn next_instant(&self, among: RunnerSet) -> u64 {
        let runners = self.runners.iter().enumerate().filter(|&(index, _)| among.contains(index));
        runners.map(|(_, runner)| runner.due()).min().unwrap_or(u64::MAX)
    }

    /// The time one tick's period from now, rounded so that exactly one tick begins before it.
    pub(super) fn one_tick_ahead(&self) -> u64 {
        let runner = self.tick_runner();
        let until_next_tick = runner.due().saturating_sub(self.now);
        let ahead = runner.time_of(runner.next_step() + 1).saturating_sub(until_next_tick);
        ahead.max(runner.due().saturating_add(1))
    }

    /// Moves to `instant`, and takes the step of each runner that is due then. Gives those runners.
    pub(super) fn take_steps_at(&mut self, instant: u64) -> RunnerSet {
        self.now = instant;
        let mut due = RunnerSet::NONE;
        for (index, runner) in self.runners.iter_mut().enumerate() {
            if runner.due() == instant {
                runner.take_step();
                due.insert(index);
            }
        }
        due
    }

    /// Moves to `end` when stepping is over. If a panic cut that short, it stops at the first tick
    /// that has not begun, which is then still to come.
    pub(super) fn stop_at(&mut self, end: u64) {
        self.now = end.min(self.tick_runner().due());
        self.show_next_tick();
    }

    /// Moves to `time` without running the steps on the way.
    pub(super) fn jump_to(&mut self, time: u64) {
        self.now = time;
        for runner in &mut self.runners {
            runner.jump_to(time);
        }
        self.first_unchecked = self.window_of(self.tick_runner().next_step()).first;
        self.show_next_tick();
    }

    // The `show` methods set what game code reads from the clock, and move no runner.

    /// For the time between ticks.
    pub(crate) fn show_next_tick(&mut self) {
        self.tick = self.tick_runner().next_step();
        self.step_count = self.tick;
        self.show_step_length(self.tick_runner().step_seconds());
        self.replaying = false;
        self.predicting = false;
    }

    /// For what runs inside the tick that began last, but in no runner's step.
    pub(super) fn show_current_tick(&mut self) {
        self.show_next_tick();
        self.tick = self.tick.saturating_sub(1);
        self.step_count = self.tick;
    }

    /// For the hooks that run while another world's tick is applied.
    pub(crate) fn show_tick(&mut self, tick: u64) {
        self.tick = tick;
    }

    /// For the hooks of the step that a runner took last.
    pub(super) fn show_step_of(&mut self, runner: usize) {
        self.step_count = self.runners[runner].next_step() - 1;
        self.show_step_length(self.runners[runner].step_seconds());
    }

    pub(super) fn show_step_length(&mut self, seconds: f64) {
        self.ts = seconds as f32;
        self.ts_f64 = seconds;
    }
}
