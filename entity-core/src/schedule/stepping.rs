//! The ways to move a world's time: by a tick, by a frame, again over past ticks, or by a jump.

use std::time::Duration;

use super::job::Work;
use super::stepper::{Pass, Stepper};
use super::{Driver, Frame, Moment, TimeMode};
use crate::World;
use crate::timer::PredictedRuns;

impl World {
    /// Runs one tick.
    pub(crate) fn step_with(&mut self, driver: &mut dyn Driver) {
        self.core.clock.set_frame_end_requested(false);
        let end = self.core.clock.one_tick_ahead();
        Stepper::new(self, end, Pass::Tick).run(driver);
    }

    /// Runs a frame that took `real`, in which the simulation moves on by `simulated`. With no
    /// `real`, the caller is stepping by ticks and not by frames, and no frame hooks run.
    pub(crate) fn advance_with(
        &mut self,
        real: Option<Duration>,
        simulated: Duration,
        driver: &mut dyn Driver,
    ) -> Frame {
        self.core.clock.set_frame_end_requested(false);
        self.run_frame_hooks(Moment::FrameStart, real);

        // A caller that steps by ticks must get its tick, even if the time mode's bound is shorter
        // than one. It may ask for a little more, as a client does that is moving its clock ahead,
        // so the bound is at least two ticks long.
        let lowest_bound = match real {
            Some(_) => Duration::ZERO,
            None => Duration::from_secs_f64(self.core.clock.tick_runner().step_seconds()) * 2,
        };
        let budget = self.schedule.pacing.budget(simulated, lowest_bound);
        let clock = &mut self.core.clock;
        if budget.excess > 0 && matches!(self.schedule.pacing.mode(), TimeMode::Skip(_)) {
            clock.jump_to(clock.now().saturating_add(budget.excess));
        }
        let first_tick = clock.tick();
        let end = clock.now().saturating_add(budget.to_step);
        Stepper::new(self, end, Pass::Frame).run(driver);

        let cut_by_a_hook = end - self.core.clock.now();
        let frame = Frame {
            steps: self.core.clock.tick() - first_tick,
            dropped: Duration::from_nanos(budget.excess.saturating_add(cut_by_a_hook)),
        };
        self.run_frame_hooks(Moment::FrameEnd, real);
        frame
    }

    /// Steps the predicted entities again, from the start of tick `from` up to the present.
    pub(crate) fn replay(&mut self, from: u64, driver: &mut dyn Driver) {
        let now = self.core.clock.now();
        let start = self.core.clock.tick_runner().time_of(from);
        if start < now {
            if !self.core.prediction.is_rehearsing() {
                self.core.prediction.timer_runs.roll_back(from, self.core.clock.tick());
            }
            self.core.clock.jump_to(start);
            let tick_was_open = std::mem::replace(&mut self.schedule.tick_open, false);
            let stepped_in_tick = self.schedule.stepped_in_tick;
            Stepper::new(self, now, Pass::Replay).run(driver);
            self.schedule.stepped_in_tick = stepped_in_tick;
            self.schedule.tick_open = tick_was_open;
        }
    }

    pub(crate) fn has_systems(&self) -> bool {
        self.schedule.jobs.all().iter().any(|job| matches!(job.work(), Work::System(_)))
    }

    /// Moves the clock to the start of `tick`, without running any step.
    pub(crate) fn jump_to_tick(&mut self, tick: u64) {
        self.schedule.assert_between_steps();
        self.schedule.tick_open = false;
        let clock = &mut self.core.clock;
        if tick < clock.tick() {
            self.core.prediction.timer_runs = PredictedRuns::default();
        }
        clock.jump_to(clock.tick_runner().time_of(tick));
    }

    /// Moves the time of the timers that follow a server to its `tick`, and runs those that are due.
    pub(crate) fn follow_tick(&mut self, tick: u64) {
        if self.schedule.jobs.all().iter().any(|job| job.moment() == Moment::Timers) {
            // No timer hook may come before an `on_late_constructed`.
            self.core.end_batch();
        }
        let Some(window) = self.core.clock.follow_tick(tick) else { return };
        let mut core = scopeguard::guard(&mut self.core, |core| core.clock.show_next_tick());
        core.clock.show_tick(tick);
        for job in self.schedule.jobs.all() {
            if let Work::Timer { class, index } = *job.work() {
                #[cfg(feature = "tracing")]
                let _span = job.enter_span();
                core.run_followed_timers(class, index, window);
            }
        }
    }

    fn run_frame_hooks(&mut self, moment: Moment, frame_length: Option<Duration>) {
        self.core.end_batch();
        if let Some(length) = frame_length
            && self.schedule.jobs.is_on(moment)
        {
            let now = self.core.clock.now();
            Stepper::new(self, now, Pass::Frame).run_frame_hooks(moment, length);
        }
    }
}
