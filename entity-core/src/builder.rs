//! Describes a world, and checks the description.

use std::any::{Any, TypeId};
use std::fmt;

use crate::class::{Casts, Defined, Definition};
use crate::events::Events;
use crate::lifecycle::{DyingObserver, Tasks};
use crate::schedule::{Clock, Moment, Runner, Schedule, Work};
use crate::smoothing::Smoothing;
use crate::state::{Core, TypeMap, short_name};
use crate::storage::Slots;
use crate::{Binding, ClassId, Entity, Phase, SetupError, Side, TimeMode, World};

const BUILT_IN_RUNNERS: [(&str, f64); 2] = [("robot", 50.0), ("capture", 30.0)];
const MOST_RUNNERS: usize = 8;

/// An extension that installs itself on a [`WorldBuilder`], such as a physics engine.
pub trait Plugin {
    /// Adds its classes, resources and systems.
    fn install(self, builder: WorldBuilder) -> WorldBuilder;
}

pub(crate) struct System {
    pub(crate) name: &'static str,
    pub(crate) phase: Phase,
    pub(crate) binding: Binding,
    pub(crate) work: Work,
}

/// A world's classes, runners and settings. [`build`](Self::build) reports any mistake in them.
///
/// A server and its clients build from the same description, so a game keeps it in one function.
#[must_use]
pub struct WorldBuilder {
    classes: Vec<Defined>,
    runners: Vec<(String, f64)>,
    bindings: Vec<(TypeId, &'static str, String, Binding)>,
    resources: TypeMap<Box<dyn Any + Send>>,
    schedule: Schedule,
    blended_runner: Option<String>,
    entity_limit: u32,
    strict: bool,
    pub(crate) systems: Vec<System>,
    pub(crate) observers: Vec<DyingObserver>,
}

impl Default for WorldBuilder {
    fn default() -> Self {
        Self {
            classes: Vec::new(),
            runners: BUILT_IN_RUNNERS.map(|(name, hz)| (name.to_owned(), hz)).into(),
            bindings: Vec::new(),
            resources: TypeMap::default(),
            schedule: Schedule::default(),
            blended_runner: None,
            entity_limit: 1 << 20,
            strict: false,
            systems: Vec::new(),
            observers: Vec::new(),
        }
    }
}

impl WorldBuilder {
    /// Adds a class. Within a phase, classes run in the order that they are registered.
    #[doc(alias = "EntityTypesMap")]
    pub fn register<T: Entity>(mut self) -> Self {
        self.classes.push(Definition::<T>::define());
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
        self.schedule.phases[phase as usize] = true;
        self
    }

    /// Turns a phase off.
    pub fn disable(mut self, phase: Phase) -> Self {
        self.schedule.phases[phase as usize] = false;
        self
    }

    /// Turns `on_free_pre_update` and `on_free_post_update` on. They are off by default.
    pub fn free_stepping(mut self, on: bool) -> Self {
        self.schedule.free_stepping = on;
        self
    }

    /// Overrides the runner, phase, priority or on/off of `T`'s step or frame hook named `hook`.
    pub fn bind<T: Entity>(mut self, hook: &str, binding: Binding) -> Self {
        self.bindings.push((TypeId::of::<T>(), short_name::<T>(), hook.to_owned(), binding));
        self
    }

    /// Sets what [`World::advance`] does with a long frame.
    pub fn time_mode(mut self, mode: TimeMode) -> Self {
        self.schedule.mode = mode;
        self
    }

    /// Names the runner that moves the interpolated fields, if it is not runner 0.
    pub fn interpolate_on(mut self, runner: &str) -> Self {
        self.blended_runner = Some(runner.to_owned());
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
        self.resources.insert(TypeId::of::<R>(), Box::new(resource));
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

    pub(crate) fn build_as(mut self, side: Side) -> Result<World, SetupError> {
        let clock = self.clock()?;
        let class_ids = self.number_classes()?;
        let (mut schedule, mut casts, mut classes) = (self.schedule, Casts::default(), Vec::new());
        for Defined { class, step_hooks, casts: class_casts } in self.classes {
            let (id, name) = (class.info.id, class.info.name);
            class_casts.into_iter().for_each(|add| add(&mut casts, id));
            for hook in step_hooks {
                let work = Work::Hook(id, hook.run);
                schedule.add((name, hook.name), (hook.moment, &hook.binding), work, &clock)?;
            }
            classes.push(class);
        }
        classes.sort_by_key(|class| class.info.id);
        for System { name, phase, binding, work } in self.systems {
            schedule.add(("", name), (Moment::Step(phase), &binding), work, &clock)?;
        }
        schedule.sort();
        for (type_id, class, hook, binding) in &self.bindings {
            let id = *class_ids.get(type_id).ok_or(SetupError::Unregistered { class })?;
            schedule.rebind((id, classes[id.index()].info.name), hook, binding, &clock)?;
        }
        for mistake in schedule.silenced() {
            if self.strict {
                return Err(mistake);
            }
            log::warn!("{mistake}");
        }

        for (index, runner) in clock.runners.iter().enumerate().skip(BUILT_IN_RUNNERS.len()) {
            if !schedule.jobs.iter().any(|job| job.runner == index) {
                log::warn!(
                    "no hook is on the runner {:?}: put one there with `#[phase(runner = ..)]`, or to \
                     change the tick's rate write `.runner(\"robot\", hz)`",
                    runner.name
                );
            }
        }

        let mut smoothing = Smoothing::default();
        if let Some(runner) = &self.blended_runner {
            smoothing.runner = clock.require(runner, "interpolate_on")?;
        }
        let mut tasks = Tasks::default();
        tasks.observers = self.observers;
        let core = Core {
            side,
            slots: Slots::new(side == Side::Client, self.entity_limit),
            classes,
            class_ids,
            casts,
            tasks,
            clock,
            family: Default::default(),
            tags: Default::default(),
            events: Events::new(),
            resources: self.resources,
            smoothing,
            journal: None,
            predicted: Default::default(),
            first_ids: Default::default(),
            warned: Default::default(),
        };
        Ok(World { core, schedule })
    }

    fn clock(&self) -> Result<Clock, SetupError> {
        if let Some((runner, _)) = self.runners.get(MOST_RUNNERS) {
            return Err(SetupError::TooManyRunners { runner: runner.clone() });
        }
        let runners = self.runners.iter().map(|(name, hz)| Runner::new(name, *hz));
        Ok(Clock::new(runners.collect::<Result<_, _>>()?))
    }

    /// Synced classes go first, so that a local class on one side shifts none of their numbers.
    fn number_classes(&mut self) -> Result<TypeMap<ClassId>, SetupError> {
        let mut classes: Vec<_> =
            self.classes.iter_mut().map(|defined| &mut defined.class).collect();
        classes.sort_by_key(|class| class.info.local);
        let mut ids = TypeMap::default();
        for (number, class) in classes.into_iter().enumerate() {
            let number = u16::try_from(number).ok().filter(|&number| number < u16::MAX);
            class.info.id = ClassId(number.ok_or(SetupError::TooManyClasses)?);
            if ids.insert(class.type_id, class.info.id).is_some() {
                return Err(SetupError::RegisteredTwice { class: class.info.name });
            }
        }
        Ok(ids)
    }
}

impl fmt::Debug for WorldBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let classes: Vec<_> = self.classes.iter().map(|defined| defined.class.info.name).collect();
        let mut builder = f.debug_struct("WorldBuilder");
        builder.field("classes", &classes).field("runners", &self.runners).finish_non_exhaustive()
    }
}
