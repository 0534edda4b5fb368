//! One entry of the schedule.

use super::runner::TICK_RUNNER;
use super::system::SystemFn;
use super::{Binding, Clock, Moment, Phase};
use crate::class::{ClassInfo, Member, RegisteredClass, StepHook, StepLoop};
use crate::{ClassId, ForkError, SetupError};

/// What a [`Job`] runs.
pub(super) enum Work {
    /// A step or frame hook, for the entities of a class.
    Hook { class: ClassId, run: StepLoop },
    /// The timer hook at an index among those of a class.
    Timer { class: ClassId, index: usize },
    /// The ride hooks of all classes, whose order depends on who rides what.
    Rides,
    /// `None` while it runs.
    System(Option<SystemFn>),
}

/// Where a hook comes from.
#[derive(Clone, Copy)]
struct Origin {
    class: &'static str,
    /// The class itself, or its part that has the hook.
    owner: Member,
}

/// A hook of one class, or an extension's system, with when it runs.
pub(super) struct Job {
    /// `None` for a system.
    origin: Option<Origin>,
    name: &'static str,
    work: Work,
    moment: Moment,
    runner: usize,
    priority: i32,
    enabled: bool,
    /// Whether it waits for the end of the tick.
    end_of_tick: bool,
    /// Breaks ties: classes as registered, hooks as written, and then systems.
    rank: usize,
}

impl Job {
    /// A hook's job, before any binding applies.
    pub(super) fn for_hook(class: &ClassInfo, hook: &StepHook, rank: usize) -> Self {
        let work = Work::Hook { class: class.id, run: hook.run.clone() };
        let origin = Some(Origin { class: class.name, owner: hook.owner });
        Self { origin, ..Self::new(hook.name, work, hook.moment, rank) }
    }

    /// The job of a class's timer hook at `index`.
    pub(super) fn for_timer(class: &RegisteredClass, index: usize, rank: usize) -> Self {
        let (info, hook) = (class.info(), &class.timer_hooks()[index]);
        let work = Work::Timer { class: info.id, index };
        let origin = Some(Origin { class: info.name, owner: hook.owner() });
        Self { origin, ..Self::new(hook.name(), work, Moment::Timers, rank) }
    }

    /// The job that seats all riders.
    pub(super) fn for_rides(rank: usize) -> Self {
        Self {
            end_of_tick: true,
            ..Self::new("#[on_ride] hooks", Work::Rides, Moment::Rides, rank)
        }
    }

    /// A job with no class, before any binding applies.
    pub(super) fn new(name: &'static str, work: Work, moment: Moment, rank: usize) -> Self {
        Self {
            origin: None,
            name,
            work,
            moment,
            runner: TICK_RUNNER,
            priority: 0,
            enabled: true,
            end_of_tick: false,
            rank,
        }
    }

    pub(super) fn fork(&self) -> Result<Self, ForkError> {
        let work = match &self.work {
            Work::Hook { class, run } => Work::Hook { class: *class, run: run.clone() },
            &Work::Timer { class, index } => Work::Timer { class, index },
            Work::Rides => Work::Rides,
            Work::System(system) => {
                let copy = system.as_ref().and_then(SystemFn::fork);
                Work::System(Some(copy.ok_or(ForkError::System { system: self.name })?))
            }
        };
        Ok(Self { work, ..*self })
    }

    /// The name of the method, after the path of its part if it has one, or of the system.
    pub(super) fn name(&self) -> &'static str {
        self.name
    }

    /// `Class::hook`, `Part::hook in Class.field`, or a system's name.
    pub(super) fn label(&self) -> String {
        match self.origin {
            Some(Origin { class, owner }) if owner.is_part() => {
                let method = owner.localize(self.name).unwrap_or(self.name);
                format!("{}::{method} in {class}.{}", owner.name, owner.path)
            }
            Some(Origin { class, .. }) => format!("{class}::{}", self.name),
            None => self.name.to_owned(),
        }
    }

    pub(super) fn work(&self) -> &Work {
        &self.work
    }

    pub(super) fn is_hook_of(&self, class: ClassId) -> bool {
        matches!(self.work, Work::Hook { class: own, .. } if own == class)
    }

    pub(super) fn moment(&self) -> Moment {
        self.moment
    }

    /// `None` for a frame, timer or ride hook.
    pub(super) fn phase(&self) -> Option<Phase> {
        match self.moment {
            Moment::Step(phase) => Some(phase),
            Moment::FrameStart | Moment::Timers | Moment::Rides | Moment::FrameEnd => None,
        }
    }

    pub(super) fn runner(&self) -> usize {
        self.runner
    }

    pub(super) fn priority(&self) -> i32 {
        self.priority
    }

    pub(super) fn is_enabled(&self) -> bool {
        self.enabled
    }

    pub(super) fn is_at_end_of_tick(&self) -> bool {
        self.end_of_tick
    }

    /// Jobs run in the order of this key.
    pub(super) fn sort_key(&self) -> impl Ord + use<> {
        (self.moment == Moment::FrameEnd, self.end_of_tick, self.moment, self.priority, self.rank)
    }

    /// Changes what the binding sets. On an error it changes nothing.
    pub(super) fn bind(&mut self, binding: &Binding, clock: &Clock) -> Result<(), SetupError> {
        let moves = binding.runner.is_some()
            || binding.phase.is_some()
            || binding.end_of_tick == Some(true);
        if moves && self.phase().is_none() {
            return Err(SetupError::FrameHookBound { hook: self.label() });
        }
        if let Some(name) = &binding.runner {
            self.runner = clock.require(name, &self.label())?;
        }
        self.moment = binding.phase.map_or(self.moment, Moment::Step);
        self.priority = binding.priority.unwrap_or(self.priority);
        self.end_of_tick = binding.end_of_tick.unwrap_or(self.end_of_tick);
        self.enabled = binding.enabled.unwrap_or(self.enabled);
        Ok(())
    }

    /// Takes a system out to run it, since it needs the whole world. `None` for a hook.
    pub(super) fn take_system(&mut self) -> Option<SystemFn> {
        match &mut self.work {
            Work::System(system) => system.take(),
            Work::Hook { .. } | Work::Timer { .. } | Work::Rides => None,
        }
    }

    pub(super) fn return_system(&mut self, system: SystemFn) {
        self.work = Work::System(Some(system));
    }

    #[cfg(feature = "tracing")]
    pub(super) fn enter_span(&self) -> crate::spans::Guard {
        let class = self.origin.map_or("", |origin| origin.class);
        crate::spans::enter_hook(class, self.name)
    }
}
