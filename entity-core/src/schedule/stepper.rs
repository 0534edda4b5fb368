//! Walks the timeline and runs what falls on it.

use std::sync::Arc;
use std::time::Duration;

use super::job::{Job, Work};
use super::runner::{RunnerSet, TICK_RUNNER};
use super::{Driver, Moment};
use crate::class::StepLoop;
use crate::state::Core;
use crate::storage::Serial;
use crate::{ClassId, World};

/// Why the timeline is being walked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pass {
    /// For one tick, which always runs to its end.
    Tick,
    /// For a frame, which a hook can end early.
    Frame,
    /// For ticks that have run before. Only the predicted entities are stepped, and no systems.
    Replay,
}

/// A world that is being stepped. Dropping it leaves the clock sound, also after a panic.
pub(super) struct Stepper<'a> {
    world: &'a mut World,
    /// Where the clock stops. A step that falls exactly then does not run.
    end: u64,
    pass: Pass,
}

impl Drop for Stepper<'_> {
    fn drop(&mut self) {
        self.world.core.clock.stop_at(self.end);
        self.world.core.clock.set_in_replay(false);
        self.world.schedule.stepping = false;
    }
}

impl<'a> Stepper<'a> {
    pub(super) fn new(world: &'a mut World, end: u64, pass: Pass) -> Self {
        world.schedule.assert_between_steps();
        world.schedule.stepping = true;
        world.core.clock.set_in_replay(pass == Pass::Replay);
        Self { world, end, pass }
    }

    /// Runs every step that falls before the end.
    pub(super) fn run(mut self, driver: &mut dyn Driver) {
        let busy = self.world.schedule.jobs.busy_runners();
        loop {
            let clock = &mut self.world.core.clock;
            // A tick ends with the last step of its period, however that is cut into frames.
            let next_step_begins_a_tick = clock.next_instant(busy) == clock.tick_runner().due();
            if self.world.schedule.tick_open && next_step_begins_a_tick {
                self.end_tick(driver);
                continue;
            }
            let instant = clock.next_instant(RunnerSet::ALL);
            if self.pass == Pass::Frame && clock.frame_end_requested() {
                self.end = self.end.min(instant.max(clock.now()));
            }
            if instant >= self.end {
                return;
            }
            let due = clock.take_steps_at(instant);
            if due.overlaps(busy) {
                self.run_instant(due, driver);
            } else {
                // Nothing moves in this step, so the last step's motion must not be drawn again.
                self.keep_values_to_blend(due);
            }
        }
    }

    /// Runs the hooks of the frame's start or end, which get its `length` as their `ts`.
    pub(super) fn run_frame_hooks(self, moment: Moment, length: Duration) {
        let World { core, schedule } = &mut *self.world;
        core.entities.mark_steppable();
        core.clock.show_step_length(length.as_secs_f64());
        for job in schedule.jobs.all() {
            if job.moment() == moment
                && schedule.jobs.runs(job)
                && let Work::Hook { class, run } = job.work()
            {
                #[cfg(feature = "tracing")]
                let _span = job.enter_span();
                run_for_all(core, *class, run);
            }
        }
        core.end_batch();
    }

    /// Keeps the values to blend from, if the blended runner is about to step.
    fn keep_values_to_blend(&mut self, due: RunnerSet) {
        let core = &mut self.world.core;
        if due.contains(core.interpolation.runner()) {
            match self.pass {
                Pass::Tick | Pass::Frame => core.keep_values_to_blend(),
                Pass::Replay => core.keep_predicted_values_to_blend(),
            }
        }
    }

    fn begin_tick(&mut self, driver: &mut dyn Driver) {
        self.world.schedule.tick_open = true;
        self.world.schedule.stepped_in_tick = RunnerSet::NONE;
        driver.before_tick(self.world);
        self.world.core.end_batch();
        self.world.core.compact();
    }

    fn end_tick(&mut self, driver: &mut dyn Driver) {
        self.world.core.clock.show_current_tick();
        // Taken first, so that after a panic in one of these hooks none is repeated.
        let stepped = std::mem::take(&mut self.world.schedule.stepped_in_tick);
        if self.world.schedule.jobs.all().iter().any(Job::is_at_end_of_tick) {
            self.world.core.end_batch();
            self.world.core.entities.mark_steppable();
            self.run_jobs(|job| job.is_at_end_of_tick() && stepped.contains(job.runner()));
        }
        match self.pass {
            Pass::Tick | Pass::Frame => self.world.core.end_batch_and_report_changes(),
            // A change hook that follows the prediction hears only where the replay ends.
            Pass::Replay => self.world.core.end_batch(),
        }
        self.world.schedule.tick_open = false;
        self.world.core.free_removed_ids();
        driver.after_tick(self.world);
    }

    /// Runs the steps that fall at one instant, with what comes before and after them.
    fn run_instant(&mut self, due: RunnerSet, driver: &mut dyn Driver) {
        self.world.core.clock.show_current_tick();
        if due.contains(TICK_RUNNER) {
            self.begin_tick(driver);
        } else {
            self.world.core.end_batch();
        }
        self.keep_values_to_blend(due);
        self.world.core.entities.mark_steppable();
        if due.contains(TICK_RUNNER) {
            self.world.core.begin_timer_checks();
        }
        self.world.schedule.stepped_in_tick.insert_all(due);
        self.run_jobs(|job| !job.is_at_end_of_tick() && due.contains(job.runner()));
    }

    /// Runs the timer hooks, step hooks and systems that are on and `is_due`, as one batch.
    fn run_jobs(&mut self, is_due: impl Fn(&Job) -> bool) {
        // Another world's hook may be stepping this one.
        #[cfg(feature = "tracing")]
        let _outside = crate::spans::leave_hook();
        // The jobs are sorted by phase, so the steps of several runners are interleaved.
        #[cfg(feature = "tracing")]
        let mut phase_span = crate::spans::PhaseSpan::default();
        let mut turn = None;
        for index in 0..self.world.schedule.jobs.all().len() {
            let jobs = &self.world.schedule.jobs;
            let job = &jobs.all()[index];
            let is_stepped =
                matches!(job.moment(), Moment::Timers | Moment::Rides | Moment::Step(_));
            if is_stepped && is_due(job) && jobs.runs(job) {
                #[cfg(feature = "tracing")]
                phase_span.move_to(job.phase());
                let runner = Some(job.runner());
                if turn != runner {
                    self.end_turn(std::mem::replace(&mut turn, runner));
                }
                self.run_job(index);
            }
        }
        self.end_turn(turn);
        self.world.core.clock.show_current_tick();
        self.world.core.end_batch();
    }

    /// Tells the observers whose code has run since they last heard: a runner's, or nobody's.
    fn end_turn(&mut self, runner: Option<usize>) {
        let core = &self.world.core;
        if core.registry.observers().turn_end.is_empty() || self.pass == Pass::Replay {
            return;
        }
        let hz = runner.map(|runner| core.clock.runners()[runner].hz());
        for observer in &Arc::clone(&core.registry).observers().turn_end {
            observer(self.world, hz);
        }
    }

    fn run_job(&mut self, index: usize) {
        let World { core, schedule } = &mut *self.world;
        let job = &schedule.jobs.all()[index];
        #[cfg(feature = "tracing")]
        let _span = job.enter_span();
        core.clock.show_step_of(job.runner());
        let replaying = self.pass == Pass::Replay;
        match job.work() {
            Work::Hook { class, run } if !replaying && core.steps_whole_class(*class) => {
                if core.prediction.next_of_class(*class, Serial::MIN).is_some() {
                    run_for_all_with_predicted(core, *class, run);
                } else {
                    run_for_all(core, *class, run);
                }
            }
            Work::Hook { class, run } => run_for_predicted(core, *class, run, replaying),
            Work::Rides => core.seat_riders(replaying),
            Work::Timer { class, index } => core.run_own_timers(*class, *index),
            Work::System(_) if replaying => {}
            Work::System(_) => run_system(self.world, index),
        }
    }
}

/// Runs a hook for each entity of a class, and after each the hooks that it caused.
fn run_for_all(core: &mut Core, class: ClassId, run: &StepLoop) {
    let table = core.entities.table_mut(class);
    table.mark_all_dirty();
    let end = table.steppable_count();
    let mut cell = 0;
    while cell < end {
        cell = run(core, class, cell..end);
        core.settle();
    }
}

/// [`run_for_all`], where some of the entities are predicted.
fn run_for_all_with_predicted(core: &mut Core, class: ClassId, run: &StepLoop) {
    let table = core.entities.table_mut(class);
    table.mark_all_dirty();
    for cell in 0..table.steppable_count() {
        let place = core.entities.table(class).living_id_at(cell).and_then(|id| core.place(id));
        core.clock.set_predicting(place.is_some_and(|place| core.is_predicted(place)));
        run(core, class, cell..cell + 1);
        core.settle();
    }
    core.clock.set_predicting(false);
}

/// [`run_for_all`], for the predicted entities alone.
fn run_for_predicted(core: &mut Core, class: ClassId, run: &StepLoop, replaying: bool) {
    let mut from = Serial::MIN;
    while let Some((serial, id)) = core.prediction.next_of_class(class, from) {
        from = serial.next();
        let Some(place) = core.living_place(id) else { continue };
        let table = core.entities.table_mut(class);
        let cell = place.cell as usize;
        if cell < table.steppable_count() {
            table.mark_dirty(place.cell);
            core.clock.set_predicting(true);
            core.clock.set_replaying(replaying);
            run(core, class, cell..cell + 1);
            core.clock.set_replaying(false);
            core.settle();
            core.clock.set_predicting(false);
        }
    }
}

/// Runs the system at an index of the job list, and puts it back even on a panic.
fn run_system(world: &mut World, index: usize) {
    let Some(system) = world.schedule.jobs.get_mut(index).take_system() else { return };
    let ts = world.core.clock.ts();
    let mut running = scopeguard::guard((world, system), |(world, system)| {
        world.schedule.jobs.get_mut(index).return_system(system);
    });
    let (world, system) = &mut *running;
    system.run(world, ts);
}
