//! The world, as its main loop sees it.

use std::any::Any;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use crate::class::Named;
use crate::schedule::Schedule;
use crate::scope::Sealed;
use crate::state::Core;
use crate::storage::{WorldMut, WorldRef};
use crate::{Binding, DestroyReason, Entity, ExecutionOrder, Frame, Listener, Phase, SetupError};
use crate::{ForkError, TimeMode, WorldBuilder, checksum};

/// Entities, with the clock that steps them. Most of what it does is in [`Scope`](crate::Scope).
///
/// Dropping it runs every entity's `on_destroy`, unless the thread is panicking.
#[doc(alias = "EntityManager", alias = "Scene")]
pub struct World {
    pub(crate) core: Core,
    pub(crate) schedule: Schedule,
}

impl World {
    /// Starts to describe a world.
    pub fn builder() -> WorldBuilder {
        WorldBuilder::default()
    }

    /// Runs one tick: every runner's steps over one period of runner 0, with no frame hooks.
    pub fn step(&mut self) {
        self.step_with(&mut ());
    }

    /// Runs one frame that took `elapsed`: `on_free_pre_update`, the steps that fall in that time,
    /// and `on_free_post_update`.
    pub fn advance(&mut self, elapsed: Duration) -> Frame {
        self.advance_with(Some(elapsed), elapsed, &mut ())
    }

    /// Destroys every entity, for a new level. Resources and the clock stay, and old
    /// references stay dead. A client keeps the server's entities.
    pub fn clear(&mut self) {
        self.core
            .destroy_all(DestroyReason::WorldCleared, |core, id| core.entities.issued_here(id));
    }

    /// [`clear`](Self::clear), for a new episode: the ids are freed, the clock starts again from
    /// zero and so do plugins, so the same spawns and inputs give the run of a fresh world.
    ///
    /// Hooks and handlers run as the entities go. Listeners hear nothing of that, since they would
    /// hear it in the next episode.
    ///
    /// # Panics
    ///
    /// In a server's or a client's world, whose ticks can only go forward.
    #[track_caller]
    pub fn reset(&mut self) {
        assert!(
            !self.core.is_networked(),
            "a networked world cannot be reset, since its ticks only go forward: use `clear`"
        );
        self.core.events.set_listeners_deaf(true);
        let mut world =
            scopeguard::guard(self, |world| world.core.events.set_listeners_deaf(false));
        world.clear();
        world.core.free_removed_ids();
        world.jump_to_tick(0);
        world.schedule.pacing.restart();
        for observer in &Arc::clone(&world.core.registry).observers().reset {
            observer(&mut world);
        }
    }

    /// An independent copy, which goes on exactly as this world would. No hook runs for the copying.
    ///
    /// References and subscriptions from this world name the same things in the copy. Listeners
    /// stay with this one.
    ///
    /// # Errors
    ///
    /// If the world is networked, or holds something that cannot be copied: an entity that is not
    /// `Clone`, a resource without [`clone_on_fork`](crate::WorldBuilder::clone_on_fork), or a
    /// capturing closure without [`subscribe_forkable`](crate::Ctx::subscribe_forkable).
    #[doc(alias = "clone", alias = "snapshot")]
    pub fn fork(&self) -> Result<World, ForkError> {
        if self.core.is_networked() {
            return Err(ForkError::Networked);
        }
        if self.schedule.is_stepping() || !self.core.tasks.is_empty() {
            return Err(ForkError::Busy);
        }
        let schedule = self.schedule.fork()?;
        Ok(World { core: self.core.fork()?, schedule })
    }

    /// A hash of the class, index and synced fields of every living entity that is not `local`, to
    /// tell whether two runs agree. It is the same in every process of one build.
    ///
    /// The versions of ids are left out, so that it also compares episodes across a
    /// [`reset`](Self::reset).
    pub fn checksum(&self) -> u64 {
        checksum::of_world(&self.core)
    }

    /// Ends the world, destroying every entity with [`DestroyReason::ShutDown`].
    pub fn shut_down(mut self) {
        self.core.destroy_all(DestroyReason::ShutDown, |_, _| true);
    }

    /// Collects every `E` that is emitted or broadcast from now on.
    pub fn listen<E: Any + Clone + Send>(&mut self) -> Listener<E> {
        self.core.events.listen()
    }

    /// Changes the runner, phase, priority or on/off of `T`'s step or frame hook named `hook`,
    /// as [`WorldBuilder::bind`] does.
    pub fn bind<T: Entity>(&mut self, hook: &str, binding: Binding) -> Result<(), SetupError> {
        let targets = self.core.registry.resolve(Named::of::<T>())?;
        self.schedule.rebind(&targets, hook, &binding, &self.core.clock)
    }

    /// Turns a phase on.
    pub fn enable(&mut self, phase: Phase) {
        self.schedule.jobs.set_phase(phase, true);
    }

    /// Turns a phase off.
    pub fn disable(&mut self, phase: Phase) {
        self.schedule.jobs.set_phase(phase, false);
    }

    /// Turns `on_free_pre_update` and `on_free_post_update` on or off.
    pub fn set_free_stepping(&mut self, on: bool) {
        self.schedule.jobs.set_free_stepping(on);
    }

    /// Sets what [`advance`](Self::advance) does with a long frame.
    pub fn set_time_mode(&mut self, mode: TimeMode) {
        self.schedule.pacing.set_mode(mode);
    }

    /// What [`advance`](Self::advance) does with a long frame.
    pub fn time_mode(&self) -> TimeMode {
        self.schedule.pacing.mode()
    }

    /// Makes [`advance`](Self::advance) simulate `scale` times the time that it is given; 0 pauses.
    /// Steps keep their length, and frame hooks their real `ts`. Clients follow their server's scale,
    /// so leave theirs at 1.
    pub fn set_time_scale(&mut self, scale: f64) -> Result<(), SetupError> {
        self.schedule.pacing.set_scale(scale)
    }

    /// What [`set_time_scale`](Self::set_time_scale) last set. It starts at 1.
    pub fn time_scale(&self) -> f64 {
        self.schedule.pacing.scale()
    }

    /// How many steps a runner has taken or skipped. `None` if there is no such runner.
    pub fn step_count(&self, runner: &str) -> Option<u64> {
        Some(self.core.clock.runners()[self.core.clock.find(runner)?].next_step())
    }

    /// Every step, timer and frame hook, in the order that they run.
    pub fn execution_order(&self) -> ExecutionOrder {
        ExecutionOrder::new(&self.schedule.jobs, &self.core.clock)
    }
}

impl Sealed for World {
    const __OUTSIDE_HOOKS: bool = true;

    #[inline]
    fn __world(&self) -> WorldRef<'_> {
        WorldRef::new(&self.core)
    }

    #[inline]
    fn __world_mut(&mut self) -> WorldMut<'_> {
        WorldMut::new(&mut self.core)
    }
}

impl Drop for World {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.core.destroy_all(DestroyReason::WorldDropped, |_, _| true);
        }
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = self
            .core
            .entities
            .tables()
            .iter()
            .map(|table| (self.core.class_info(table.class()).name, table.living_count()));
        f.debug_struct("World")
            .field("side", &self.core.side())
            .field("tick", &self.core.clock.tick())
            .field("entities", &fmt::from_fn(|f| f.debug_map().entries(counts.clone()).finish()))
            .finish_non_exhaustive()
    }
}
