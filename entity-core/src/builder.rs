//! Describes a world, and checks the description.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use crate::class::{self, Named, Observers, RegisteredClass, Registry, is_part, short_name};
use crate::resources::Resources;
use crate::schedule::{Clock, Runner, RunnerSet, Schedule, System};
use crate::state::{Core, CoreSetup};
use crate::{Binding, Entity, Phase, SetupError, Side, TimeMode, World};

const BUILT_IN_RUNNERS: [(&str, f64); 2] = [("robot", 50.0), ("capture", 30.0)];

/// An extension that installs itself on a [`WorldBuilder`], such as a physics engine.
pub trait Plugin {
    /// Adds its classes, resources and systems.
    fn install(self, builder: WorldBuilder) -> WorldBuilder;
}

/// A call of [`WorldBuilder::bind`], which waits until the class's hooks are known.
struct PendingBinding {
    target: Named,
    hook: String,
    binding: Binding,
}

/// A world's classes, runners and settings. [`build`](Self::build) reports any mistake in them.
///
/// A server and its clients build from the same description, so a game keeps it in one function.
#[must_use]
pub struct WorldBuilder {
    classes: Vec<RegisteredClass>,
    /// The first part that was registered by mistake.
    registered_part: Option<&'static str>,
    runners: Vec<(String, f64)>,
    bindings: Vec<PendingBinding>,
    pub(crate) resources: Resources,
    schedule: Schedule,
    interpolated_runner: Option<String>,
    entity_limit: u32,
    strict: bool,
    systems: Vec<System>,
    observers: Observers,
}

impl Default for WorldBuilder {
    fn default() -> Self {
        Self {
            classes: Vec::new(),
            registered_part: None,
            runners: BUILT_IN_RUNNERS.map(|(name, hz)| (name.to_owned(), hz)).into(),
            bindings: Vec::new(),
            resources: Resources::default(),
            schedule: Schedule::default(),
            interpolated_runner: None,
            entity_limit: 1 << 20,
            strict: false,
            systems: Vec::new(),
            observers: Observers::default(),
        }
    }
}

impl WorldBuilder {
    /// Adds a class, with its parts. Within a phase, classes run in the order that they are registered.
    #[doc(alias = "EntityTypesMap")]
    pub fn register<T: Entity>(mut self) -> Self {
        if is_part::<T>() {
            self.registered_part.get_or_insert(short_name::<T>());
        } else {
            self.classes.push(class::define::<T>());
        }
        self
    }

    /// Adds a runner that steps `hz` times a second, or sets the rate of one that exists:
    /// `"robot"` (50 Hz, runner 0 and the tick) or `"capture"` (30 Hz). There can be eight in all.
    #[doc(alias = "TimeRunner")]
    pub fn runner(mut self, name: &str, hz: impl Into<f64>) -> Self {
        match self.runners.iter_mut().find(|(known, _)| known == name) {
            Some((_, rate)) => *rate = hz.into(),
            None => self.runners.push((name.to_owned(), hz.into())),
        }
        self
    }

    /// Turns a phase on. Only `Control` and `Validation` are on by default.
    pub fn enable(mut self, phase: Phase) -> Self {
        self.schedule.jobs.set_phase(phase, true);
        self
    }

    /// Turns a phase off.
    pub fn disable(mut self, phase: Phase) -> Self {
        self.schedule.jobs.set_phase(phase, false);
        self
    }

    /// Turns `on_free_pre_update` and `on_free_post_update` on. They are off by default.
    pub fn free_stepping(mut self, on: bool) -> Self {
        self.schedule.jobs.set_free_stepping(on);
        self
    }

    /// Overrides the runner, phase, priority or on/off of `T`'s step or frame hook named `hook`.
    ///
    /// If `T` is a part, this applies in every class that holds it. For one class alone, name the
    /// hook by its path: `bind::<Wolf>("body.on_update", ..)`.
    pub fn bind<T: Entity>(mut self, hook: &str, binding: Binding) -> Self {
        self.bindings.push(PendingBinding {
            target: Named::of::<T>(),
            hook: hook.to_owned(),
            binding,
        });
        self
    }

    /// Sets what [`World::advance`] does with a long frame.
    pub fn time_mode(mut self, mode: TimeMode) -> Self {
        self.schedule.pacing.set_mode(mode);
        self
    }

    /// Names the runner that moves the interpolated fields, if it is not runner 0.
    pub fn interpolate_on(mut self, runner: &str) -> Self {
        self.interpolated_runner = Some(runner.to_owned());
        self
    }

    /// Sets how many ids can be in use at once. The default is 2<sup>20</sup>, and more
    /// than 2<sup>30</sup> counts as that.
    pub fn entity_limit(mut self, limit: u32) -> Self {
        self.entity_limit = limit;
        self
    }

    /// Makes a hook that can never run an error, and not a logged warning.
    pub fn strict(mut self, strict: bool) -> Self {
        self.strict = strict;
        self
    }

    /// Adds a value that hooks can reach by its type, in place of an earlier one of that type.
    pub fn resource<R: Any + Send>(mut self, resource: R) -> Self {
        self.resources.insert(resource);
        self
    }

    /// Lets [`World::fork`] clone the world's `R`, whenever and however that is added.
    pub fn clone_on_fork<R: Any + Send + Clone>(mut self) -> Self {
        self.resources.copy_on_fork(R::clone);
        self
    }

    /// Installs an extension.
    pub fn plugin(self, plugin: impl Plugin) -> Self {
        plugin.install(self)
    }

    /// Builds a world with no network.
    pub fn build(self) -> Result<World, SetupError> {
        self.build_as(Side::Server)
    }

    pub(crate) fn with_system(mut self, system: System) -> Self {
        self.systems.push(system);
        self
    }

    pub(crate) fn without_system(mut self, name: &str) -> Self {
        self.systems.retain(|system| system.name != name);
        self
    }

    pub(crate) fn observers_mut(&mut self) -> &mut Observers {
        &mut self.observers
    }

    pub(crate) fn build_as(self, side: Side) -> Result<World, SetupError> {
        if let Some(part) = self.registered_part {
            return Err(SetupError::PartRegistered { part });
        }
        let clock = self.clock()?;
        let as_registered: Vec<_> = self.classes.iter().map(RegisteredClass::entity_type).collect();
        let registry = Arc::new(Registry::new(self.classes, self.observers)?);

        let mut schedule = self.schedule;
        for class in as_registered.into_iter().filter_map(|class| registry.id_of_type(class)) {
            schedule.jobs.add_class(registry.class(class), &clock)?;
        }
        for system in self.systems {
            schedule.jobs.add_system(system, &clock)?;
        }
        for PendingBinding { target, hook, binding } in self.bindings {
            schedule.rebind(&registry.resolve(target)?, &hook, &binding, &clock)?;
        }
        for mistake in schedule.jobs.never_running() {
            if self.strict {
                return Err(mistake);
            }
            log::warn!("{mistake}");
        }
        warn_of_unused_runners(&schedule, &clock);

        let interpolated_runner = match &self.interpolated_runner {
            Some(runner) => clock.require(runner, "interpolate_on")?,
            None => 0,
        };
        let core = Core::new(CoreSetup {
            side,
            registry,
            clock,
            resources: self.resources,
            entity_limit: self.entity_limit,
            interpolated_runner,
        });
        Ok(World { core, schedule })
    }

    fn clock(&self) -> Result<Clock, SetupError> {
        if let Some((runner, _)) = self.runners.get(RunnerSet::CAPACITY) {
            return Err(SetupError::TooManyRunners { runner: runner.clone() });
        }
        let runners = self.runners.iter().map(|(name, hz)| Runner::new(name, *hz));
        Ok(Clock::new(runners.collect::<Result<_, _>>()?))
    }
}

fn warn_of_unused_runners(schedule: &Schedule, clock: &Clock) {
    for (index, runner) in clock.runners().iter().enumerate().skip(BUILT_IN_RUNNERS.len()) {
        if !schedule.jobs.uses_runner(index) {
            log::warn!(
                "no hook is on the runner {:?}: put one there with `#[phase(runner = ..)]`, or to \
                 change the tick's rate write `.runner(\"robot\", hz)`",
                runner.name()
            );
        }
    }
}

impl fmt::Debug for WorldBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let classes: Vec<_> = self.classes.iter().map(|class| class.info().name).collect();
        let mut builder = f.debug_struct("WorldBuilder");
        builder.field("classes", &classes).field("runners", &self.runners).finish_non_exhaustive()
    }
}
