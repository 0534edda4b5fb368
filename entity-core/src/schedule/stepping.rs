//! Walks the timeline and runs what falls on it.

use std::time::Duration;

use super::{Frame, Moment, TimeMode, Work};
use crate::class::StepLoop;
use crate::state::Core;
use crate::{ClassId, Side, World};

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

/// Which entities a hook runs for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pass {
    /// All that this side steps.
    Usual,
    /// The predicted ones, for a tick that they have been through.
    Replay,
}

/// A world that is being stepped. Dropping it leaves the clock sound, also after a panic.
struct Stepper<'a> {
    world: &'a mut World,
    /// Where the clock stops.
    end: u64,
    pass: Pass,
}

impl Drop for Stepper<'_> {
    fn drop(&mut self) {
        let clock = &mut self.world.core.clock;
        // After a panic, the steps that have not begun are still to come.
        clock.now = self.end.min(clock.runners[0].due);
        clock.rest();
        self.world.schedule.stepping = false;
    }
}

fn nanos(time: Duration) -> u64 {
    u64::try_from(time.as_nanos()).unwrap_or(u64::MAX)
}

impl World {
    pub(crate) fn step_with(&mut self, driver: &mut dyn Driver) {
        let clock = &mut self.core.clock;
        clock.end_frame = false;
        // One period from now, measured so that it holds exactly one step of runner 0.
        let main = &clock.runners[0];
        let early = main.due.saturating_sub(clock.now);
        let end = main.time_of(main.next + 1).saturating_sub(early).max(main.due.saturating_add(1));
        Stepper::new(self, end, Pass::Usual).run(driver, false);
    }

    /// Runs a frame that took `real`, in which the simulation moves on by `simulated`.
    pub(crate) fn advance_with(
        &mut self,
        real: Option<Duration>,
        simulated: Duration,
        driver: &mut dyn Driver,
    ) -> Frame {
        self.core.clock.end_frame = false;
        self.run_frame_hooks(Moment::FrameStart, real);

        // What stands for a call of `step` holds a tick, however long that is.
        let least = Duration::from_secs_f64(if real.is_none() {
            self.core.clock.runners[0].length
        } else {
            0.0
        });
        let bound = match self.schedule.mode {
            TimeMode::CatchUp(bound) | TimeMode::Skip(bound) => simulated.min(bound.max(least * 2)),
            TimeMode::Unbounded => simulated,
        };
        let (excess, length) = (self.scaled(simulated - bound), self.scaled(bound));
        if excess > 0 && matches!(self.schedule.mode, TimeMode::Skip(_)) {
            self.core.clock.jump_to(self.core.clock.now.saturating_add(excess));
        }
        let (first, end) = (self.core.clock.tick, self.core.clock.now.saturating_add(length));
        Stepper::new(self, end, Pass::Usual).run(driver, true);
        let dropped = Duration::from_nanos(excess.saturating_add(end - self.core.clock.now));
        let frame = Frame { steps: self.core.clock.tick - first, dropped };

        self.run_frame_hooks(Moment::FrameEnd, real);
        frame
    }

    /// Steps the predicted entities again, from the start of tick `from` up to the present.
    pub(crate) fn replay(&mut self, from: u64, driver: &mut dyn Driver) {
        let (clock, tick_open) = (&mut self.core.clock, self.schedule.tick_open);
        let (now, start) = (clock.now, clock.runners[0].time_of(from));
        if start < now {
            clock.jump_to(start);
            self.schedule.tick_open = false;
            Stepper::new(self, now, Pass::Replay).run(driver, false);
            self.schedule.tick_open = tick_open;
        }
    }

    fn scaled(&mut self, time: Duration) -> u64 {
        let schedule = &mut self.schedule;
        if schedule.scale == 1.0 {
            return nanos(time);
        }
        let exact = nanos(time) as f64 * schedule.scale + schedule.carry;
        schedule.carry = exact.fract();
        exact as u64
    }

    fn run_frame_hooks(&mut self, moment: Moment, length: Option<Duration>) {
        self.core.flush();
        let Some(length) = length.filter(|_| self.schedule.free_stepping) else { return };
        let now = self.core.clock.now;
        let stepper = Stepper::new(self, now, Pass::Usual);
        let World { core, schedule } = &mut *stepper.world;
        core.classes.iter_mut().for_each(|class| class.ready = class.ids.len());
        core.clock.set_length(length.as_secs_f64());
        for job in schedule.jobs.iter().filter(|job| job.moment == moment && schedule.runs(job)) {
            if let Work::Hook(class, run) = &job.work {
                #[cfg(feature = "tracing")]
                let _span =
                    tracing::info_span!("hook", class = job.class, hook = job.name).entered();
                run_for_all(core, *class, run);
            }
        }
        core.flush();
    }
}

impl<'a> Stepper<'a> {
    fn new(world: &'a mut World, end: u64, pass: Pass) -> Self {
        world.schedule.assert_between_steps();
        world.schedule.stepping = true;
        Self { world, end, pass }
    }

    fn run(mut self, driver: &mut dyn Driver, hooks_can_end_it: bool) {
        let busy = self.world.schedule.busy_runners();
        loop {
            let clock = &mut self.world.core.clock;
            // A tick ends with the last step of its period, however that is cut into frames.
            if self.world.schedule.tick_open && clock.next_instant(busy) == clock.runners[0].due {
                self.end_tick(driver);
                continue;
            }
            let instant = clock.next_instant(u8::MAX);
            if hooks_can_end_it && clock.end_frame {
                self.end = self.end.min(instant.max(clock.now));
            }
            if instant >= self.end {
                return;
            }
            clock.now = instant;
            let mut due = 0;
            for (index, runner) in clock.runners.iter_mut().enumerate() {
                if runner.due == instant {
                    runner.go_to(runner.next + 1);
                    due |= 1 << index;
                }
            }
            if due & busy != 0 {
                self.run_instant(due, driver);
            } else {
                // Nothing moves in this step, so the last one must not be drawn again.
                self.remember_previous(due);
            }
        }
    }

    /// Keeps the values to blend from, if the blended runner is in the bit set `due`.
    fn remember_previous(&mut self, due: u8) {
        let core = &mut self.world.core;
        match self.pass {
            _ if due >> core.smoothing.runner & 1 == 0 => {}
            Pass::Usual => core.remember_previous(),
            Pass::Replay => core.remember_predicted(),
        }
    }

    /// Makes the clock show the tick that has begun last.
    fn enter_tick(&mut self) {
        let clock = &mut self.world.core.clock;
        clock.rest();
        clock.tick = clock.tick.saturating_sub(1);
        clock.step = clock.tick;
    }

    fn end_tick(&mut self, driver: &mut dyn Driver) {
        self.enter_tick();
        self.world.core.finish_batch();
        self.world.schedule.tick_open = false;
        self.world.core.free_gone_ids();
        driver.after_tick(self.world);
    }

    /// Runs the steps of the runners in the bit set `due`, interleaved by phase.
    fn run_instant(&mut self, due: u8, driver: &mut dyn Driver) {
        self.enter_tick();
        if due & 1 == 1 {
            self.world.schedule.tick_open = true;
            driver.before_tick(self.world);
        }
        let core = &mut self.world.core;
        core.flush();
        if due & 1 == 1 {
            core.compact();
        }
        self.remember_previous(due);
        self.world.core.classes.iter_mut().for_each(|class| class.ready = class.ids.len());

        #[cfg(feature = "tracing")]
        let mut phase_span = None;
        for index in 0..self.world.schedule.jobs.len() {
            let job = &self.world.schedule.jobs[index];
            let is_step = matches!(job.moment, Moment::Step(_));
            if !is_step || due >> job.runner & 1 == 0 || !self.world.schedule.runs(job) {
                continue;
            }
            #[cfg(feature = "tracing")]
            let _span = {
                if let Moment::Step(phase) = job.moment {
                    phase_span.take_if(|(open, _)| *open != phase);
                    phase_span.get_or_insert_with(|| {
                        (phase, tracing::info_span!("phase", ?phase).entered())
                    });
                }
                tracing::info_span!("hook", class = job.class, hook = job.name).entered()
            };
            self.run_job(index);
        }
        self.enter_tick();
        self.world.core.flush();
    }

    fn run_job(&mut self, index: usize) {
        let World { core, schedule } = &mut *self.world;
        let job = &mut schedule.jobs[index];
        let runner = &core.clock.runners[job.runner];
        core.clock.step = runner.next - 1;
        core.clock.set_length(runner.length);
        match (&job.work, self.pass) {
            (Work::Hook(class, run), pass) => {
                let info = &core.class(*class).info;
                let all_step = core.side == Side::Server || info.local || info.update_on_client;
                if all_step && pass == Pass::Usual {
                    run_for_all(core, *class, run);
                } else {
                    run_for_predicted(core, *class, run, pass == Pass::Replay);
                }
            }
            (Work::System(_), Pass::Usual) => run_system(self.world, index),
            (Work::System(_), Pass::Replay) => {}
        }
    }
}

fn run_for_all(core: &mut Core, class: ClassId, run: &StepLoop) {
    let (mut row, end) = (0, core.class(class).ready);
    core.class_mut(class).tracking.touch_all();
    while row < end {
        row = run(core, class, row..end);
        core.settle();
    }
}

fn run_for_predicted(core: &mut Core, class: ClassId, run: &StepLoop, repeating: bool) {
    let mut from = 0;
    while let Some((&(_, serial), &id)) =
        core.predicted.range((class, from)..(class, u64::MAX)).next()
    {
        from = serial + 1;
        let row = core.slots.alive(id).map(|place| place.row as usize);
        let Some(row) = row.filter(|&row| row < core.class(class).ready) else { continue };
        core.class_mut(class).tracking.touch(row);
        core.clock.repeating = repeating;
        run(core, class, row..row + 1);
        core.clock.repeating = false;
        core.settle();
    }
}

fn run_system(world: &mut World, index: usize) {
    /// Puts the system back, also after a panic.
    struct Running<'a>(&'a mut World, usize, Work);

    impl Drop for Running<'_> {
        fn drop(&mut self) {
            std::mem::swap(&mut self.0.schedule.jobs[self.1].work, &mut self.2);
        }
    }

    let ts = world.core.clock.ts;
    let work = std::mem::replace(&mut world.schedule.jobs[index].work, Work::System(None));
    if let Running(world, _, Work::System(Some(system))) = &mut Running(world, index, work) {
        system(world, ts);
    }
}
