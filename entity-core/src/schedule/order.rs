//! The sorted list of everything that runs in a frame.

use super::job::{Job, Work};
use super::runner::{RunnerSet, TICK_RUNNER};
use super::system::System;
use super::{Binding, Clock, Moment, Phase};
use crate::class::{Member, RegisteredClass};
use crate::{ClassId, ForkError, SetupError};

/// The jobs in the order that they run, and the switches that turn whole moments on and off.
pub(crate) struct JobList {
    jobs: Vec<Job>,
    /// Whether each [`Phase`] is on.
    phases: [bool; 5],
    /// Whether frame hooks run.
    free_stepping: bool,
}

impl Default for JobList {
    fn default() -> Self {
        let mut list = Self { jobs: Vec::new(), phases: [false; 5], free_stepping: false };
        list.set_phase(Phase::Control, true);
        list.set_phase(Phase::Validation, true);
        list
    }
}

impl JobList {
    pub(super) fn fork(&self) -> Result<Self, ForkError> {
        Ok(Self { jobs: self.jobs.iter().map(Job::fork).collect::<Result<_, _>>()?, ..*self })
    }

    pub(crate) fn set_phase(&mut self, phase: Phase, on: bool) {
        self.phases[phase as usize] = on;
    }

    pub(crate) fn set_free_stepping(&mut self, on: bool) {
        self.free_stepping = on;
    }

    /// Adds a class's hooks. Of equal jobs, the one that was added first runs first.
    pub(crate) fn add_class(
        &mut self,
        class: &RegisteredClass,
        clock: &Clock,
    ) -> Result<(), SetupError> {
        for index in 0..class.timer_hooks().len() {
            self.insert_in_order(Job::for_timer(class, index, self.jobs.len()));
        }
        let has_rides = self.jobs.iter().any(|job| job.moment() == Moment::Rides);
        if !has_rides && !class.ride_hooks().is_empty() {
            self.insert_in_order(Job::for_rides(self.jobs.len()));
        }
        for hook in class.step_hooks() {
            self.add(Job::for_hook(class.info(), hook, self.jobs.len()), &hook.binding, clock)?;
        }
        Ok(())
    }

    pub(crate) fn add_system(&mut self, system: System, clock: &Clock) -> Result<(), SetupError> {
        let work = Work::System(Some(system.run));
        let job = Job::new(system.name, work, Moment::Step(system.phase), self.jobs.len());
        self.add(job, &system.binding, clock)
    }

    fn add(&mut self, mut job: Job, binding: &Binding, clock: &Clock) -> Result<(), SetupError> {
        job.bind(binding, clock)?;
        self.insert_in_order(job);
        Ok(())
    }

    fn insert_in_order(&mut self, job: Job) {
        let index = self.jobs.partition_point(|other| other.sort_key() < job.sort_key());
        self.jobs.insert(index, job);
    }

    /// Applies a binding to the hook that `member` of `class` calls `hook`. There is one at most,
    /// since the macro lets a method run in one phase only.
    pub(super) fn rebind(
        &mut self,
        class: ClassId,
        member: &Member,
        hook: &str,
        binding: &Binding,
        clock: &Clock,
    ) -> Result<(), SetupError> {
        let name = |job: &Job| member.localize(job.name()).filter(|_| job.is_hook_of(class));
        let Some(index) = self.jobs.iter().position(|job| name(job) == Some(hook)) else {
            let (hook, known) = (hook.to_owned(), self.jobs.iter().filter_map(name).collect());
            return Err(SetupError::UnknownHook { class: member.name, hook, known });
        };
        self.jobs[index].bind(binding, clock)?;
        let job = self.jobs.remove(index);
        self.insert_in_order(job);
        Ok(())
    }

    pub(super) fn all(&self) -> &[Job] {
        &self.jobs
    }

    pub(super) fn get_mut(&mut self, index: usize) -> &mut Job {
        &mut self.jobs[index]
    }

    pub(super) fn is_on(&self, moment: Moment) -> bool {
        match moment {
            Moment::Step(phase) => self.phases[phase as usize],
            Moment::Timers | Moment::Rides => true,
            Moment::FrameStart | Moment::FrameEnd => self.free_stepping,
        }
    }

    /// Whether both the job and its moment are on.
    pub(super) fn runs(&self, job: &Job) -> bool {
        job.is_enabled() && self.is_on(job.moment())
    }

    /// The runners that have something to run. That of the ticks always counts.
    pub(super) fn busy_runners(&self) -> RunnerSet {
        let mut busy = RunnerSet::NONE;
        busy.insert(TICK_RUNNER);
        for job in self.jobs.iter().filter(|job| self.runs(job)) {
            busy.insert(job.runner());
        }
        busy
    }

    /// Whether any job is on this runner, be it on or off.
    pub(crate) fn uses_runner(&self, runner: usize) -> bool {
        self.jobs.iter().any(|job| job.runner() == runner)
    }

    /// An error for each job that is enabled, but whose moment is off.
    pub(crate) fn never_running(&self) -> impl Iterator<Item = SetupError> {
        let jobs = self.jobs.iter().filter(|job| job.is_enabled() && !self.is_on(job.moment()));
        jobs.map(|job| SetupError::HookNeverRuns { hook: job.label(), phase: job.phase() })
    }
}
