//! The sorted list of everything that runs in a frame.

use std::fmt;

use super::{Binding, Clock, Moment, Phase, TimeMode};
use crate::class::StepLoop;
use crate::{ClassId, SetupError, World};

/// A step or frame hook, as its class declares it.
pub(crate) struct StepHook {
    pub(crate) name: &'static str,
    pub(crate) moment: Moment,
    pub(crate) binding: Binding,
    pub(crate) run: StepLoop,
}

type SystemFn = Box<dyn FnMut(&mut World, f32) + Send>;

pub(crate) enum Work {
    Hook(ClassId, StepLoop),
    /// `None` while it runs.
    System(Option<SystemFn>),
}

/// A hook of one class, or an extension's system, with its place in the schedule.
pub(crate) struct Job {
    /// The class's name; empty for a system.
    pub(crate) class: &'static str,
    pub(crate) name: &'static str,
    pub(crate) work: Work,
    pub(crate) moment: Moment,
    pub(crate) runner: usize,
    priority: i32,
    enabled: bool,
    /// Breaks ties: classes as registered, hooks as written, and then systems.
    rank: usize,
}

impl Job {
    fn label(&self) -> String {
        match self.class {
            "" => self.name.to_owned(),
            class => format!("{class}::{}", self.name),
        }
    }

    fn bind(&mut self, binding: &Binding, clock: &Clock) -> Result<(), SetupError> {
        let moves = binding.runner.is_some() || binding.phase.is_some();
        if moves && !matches!(self.moment, Moment::Step(_)) {
            return Err(SetupError::FrameHookBound { hook: self.label() });
        }
        if let Some(name) = &binding.runner {
            self.runner = clock.require(name, &self.label())?;
        }
        self.moment = binding.phase.map_or(self.moment, Moment::Step);
        self.priority = binding.priority.unwrap_or(self.priority);
        self.enabled = binding.enabled.unwrap_or(self.enabled);
        Ok(())
    }
}

pub(crate) struct Schedule {
    pub(crate) jobs: Vec<Job>,
    pub(crate) phases: [bool; 5],
    pub(crate) free_stepping: bool,
    pub(crate) mode: TimeMode,
    pub(crate) scale: f64,
    /// The fraction of a nanosecond that scaling left over.
    pub(super) carry: f64,
    /// Whether a tick has begun and not yet ended.
    pub(crate) tick_open: bool,
    pub(super) stepping: bool,
}

impl Default for Schedule {
    fn default() -> Self {
        Self {
            jobs: Vec::new(),
            phases: [false, true, false, true, false],
            free_stepping: false,
            mode: TimeMode::default(),
            scale: 1.0,
            carry: 0.0,
            tick_open: false,
            stepping: false,
        }
    }
}

impl Schedule {
    pub(crate) fn add(
        &mut self,
        (class, name): (&'static str, &'static str),
        (moment, binding): (Moment, &Binding),
        work: Work,
        clock: &Clock,
    ) -> Result<(), SetupError> {
        let rank = self.jobs.len();
        let mut job =
            Job { class, name, work, moment, runner: 0, priority: 0, enabled: true, rank };
        job.bind(binding, clock)?;
        self.jobs.push(job);
        Ok(())
    }

    pub(crate) fn rebind(
        &mut self,
        (class, class_name): (ClassId, &'static str),
        hook: &str,
        binding: &Binding,
        clock: &Clock,
    ) -> Result<(), SetupError> {
        self.assert_between_steps();
        let of_class = |job: &Job| matches!(job.work, Work::Hook(id, _) if id == class);
        let mut found = false;
        // A method can be bound to several phases.
        for job in self.jobs.iter_mut().filter(|job| of_class(job) && job.name == hook) {
            job.bind(binding, clock)?;
            found = true;
        }
        self.sort();
        found.then_some(()).ok_or_else(|| SetupError::UnknownHook {
            class: class_name,
            hook: hook.to_owned(),
            known: self.jobs.iter().filter(|job| of_class(job)).map(|job| job.name).collect(),
        })
    }

    pub(crate) fn sort(&mut self) {
        self.jobs.sort_by_key(|job| (job.moment, job.priority, job.rank));
    }

    pub(crate) fn assert_between_steps(&self) {
        assert!(
            !self.stepping,
            "a system cannot step the world or rebind hooks: do it between steps"
        );
    }

    fn is_on(&self, moment: Moment) -> bool {
        match moment {
            Moment::Step(phase) => self.phases[phase as usize],
            Moment::FrameStart | Moment::FrameEnd => self.free_stepping,
        }
    }

    pub(super) fn runs(&self, job: &Job) -> bool {
        job.enabled && self.is_on(job.moment)
    }

    /// The runners that have something to run, as a bit set. Runner 0 always does: it is the tick.
    pub(super) fn busy_runners(&self) -> u8 {
        self.jobs.iter().filter(|job| self.runs(job)).fold(1, |busy, job| busy | 1 << job.runner)
    }

    /// The hooks that are enabled but can never run.
    pub(crate) fn silenced(&self) -> impl Iterator<Item = SetupError> {
        let silenced = self.jobs.iter().filter(|job| job.enabled && !self.is_on(job.moment));
        silenced.map(|job| SetupError::HookNeverRuns { hook: job.label(), phase: phase_of(job) })
    }

    pub(crate) fn table(&self, clock: &Clock) -> ExecutionOrder {
        let row = |job: &Job| {
            let runner = &clock.runners[job.runner];
            let (when, runner) = match job.moment {
                Moment::Step(phase) => {
                    (format!("{phase:?}"), format!("{} {} Hz", runner.name, runner.hz()))
                }
                Moment::FrameStart => ("frame start".to_owned(), "every frame".to_owned()),
                Moment::FrameEnd => ("frame end".to_owned(), "every frame".to_owned()),
            };
            let state = match (job.enabled, self.is_on(job.moment), phase_of(job)) {
                (true, true, _) => "on",
                (false, ..) => "off",
                (true, false, Some(_)) => "phase is off",
                (true, false, None) => "free stepping is off",
            };
            [when, runner, job.priority.to_string(), job.label(), state.to_owned()]
        };
        let header = ["phase", "runner", "priority", "hook", "state"].map(str::to_owned);
        ExecutionOrder(std::iter::once(header).chain(self.jobs.iter().map(row)).collect())
    }
}

fn phase_of(job: &Job) -> Option<Phase> {
    match job.moment {
        Moment::Step(phase) => Some(phase),
        Moment::FrameStart | Moment::FrameEnd => None,
    }
}

/// Every step and frame hook in the order that they run. It prints as a table.
#[derive(Clone, Debug)]
pub struct ExecutionOrder(Vec<[String; 5]>);

impl fmt::Display for ExecutionOrder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = |column: usize| self.0.iter().map(|row| row[column].chars().count()).max();
        let [a, b, c, d] = [0, 1, 2, 3].map(|column| width(column).unwrap_or(0));
        self.0.iter().try_for_each(|[when, runner, priority, hook, state]| {
            writeln!(f, "{when:a$}  {runner:b$}  {priority:>c$}  {hook:d$}  {state}")
        })
    }
}
