//! Running an extension's code inside a world.

use std::sync::Arc;
use std::time::Duration;

use super::{ClassInfo, Driver, Row};
use crate::builder::System;
use crate::lifecycle::Task;
use crate::schedule::Work;
use crate::scope::change;
use crate::{AnyEntity, Binding, ClassId, Ctx, DestroyReason, Entity, EntityId, Frame, Phase, Rpc};
use crate::{Scope, SpawnOptions, World, WorldBuilder};

/// Runs `system` with the step's `ts` in a phase, after the hooks of the same priority. It appears
/// in the execution order under `name`, and is left out of replays. It must not step the world.
pub fn add_system(
    mut builder: WorldBuilder,
    name: &'static str,
    phase: Phase,
    binding: Binding,
    system: impl FnMut(&mut World, f32) + Send + 'static,
) -> WorldBuilder {
    builder.systems.push(System {
        name,
        phase,
        binding,
        work: Work::System(Some(Box::new(system))),
    });
    builder
}

/// Runs `observer` for each dying entity, which is its `ctx.me()`, just before the `Destroyed`
/// handlers. The events that it emits are delivered first, so the dying entity hears them too.
pub fn on_dying(
    mut builder: WorldBuilder,
    observer: impl Fn(&mut Ctx<'_, dyn AnyEntity>) + Send + Sync + 'static,
) -> WorldBuilder {
    builder.observers.push(Arc::new(observer));
    builder
}

/// Runs `prepare` on the new entity, which is its `ctx.me()`, before `on_constructed`.
pub fn before_constructed(
    mut options: SpawnOptions,
    prepare: impl FnOnce(&mut Ctx<'_, dyn AnyEntity>) + Send + 'static,
) -> SpawnOptions {
    options.preparations.push(Box::new(prepare));
    options
}

/// Runs `call` as a hook would be run: at once on a world, and in a hook when that has returned.
/// `id` is its `ctx.me()`, and may be gone by then.
pub fn defer(
    scope: &mut impl Scope,
    id: EntityId,
    call: impl FnOnce(&mut Ctx<'_, dyn AnyEntity>) + Send + 'static,
) {
    change(scope, |access| access.core.tasks.queue.push_back(Task::Call(id, Box::new(call))));
}

/// Destroys an entity for a reason, on either side. Nothing happens if it is not alive.
pub fn destroy(world: &mut World, id: EntityId, reason: DestroyReason) {
    if let Some(place) = world.core.slots.alive(id) {
        world.core.destroy_now(place, reason);
    }
}

/// Destroys every entity that is not of a `local` class.
pub fn destroy_synced(world: &mut World, reason: DestroyReason) {
    world.core.destroy_all(reason, |core, id| !core.class(core.slots[id].class).info.local);
}

/// Runs the RPC at `index` in [`ClassInfo::rpcs`] on an entity, unless that has had its
/// `on_destroy`. False if there is no such RPC or the arguments are malformed.
pub fn call_rpc(scope: &mut impl Scope, id: EntityId, index: usize, arguments: Row<'_>) -> bool {
    change(scope, |access| {
        let place = access.core.slots.place(id);
        let place = place.filter(|place| !access.core.slots[place.id].state.is_destroyed());
        place.is_none_or(|place| {
            let handler = access.core.class(place.class).rpcs.get(index).map(Arc::clone);
            handler.is_some_and(|handler| handler(access, place, arguments))
        })
    })
}

/// An RPC's name, and its arguments as one row.
pub fn rpc_parts<T>(rpc: Rpc<T>) -> (&'static str, super::Records) {
    (rpc.name, rpc.arguments)
}

/// Whether the running hook has run for this tick before; see [`Ctx::is_replaying`].
pub fn is_replaying(scope: &impl Scope) -> bool {
    scope.__view().core.clock.repeating
}

/// Logs a warning, once for each pair of `call` and `class`.
pub fn warn_once(
    scope: &mut impl Scope,
    call: &'static str,
    class: &'static str,
    text: impl std::fmt::Display,
) {
    scope.__access().core.warn_once(call, class, text);
}

/// Every registered class, by [`ClassId::index`].
pub fn classes(scope: &impl Scope) -> impl ExactSizeIterator<Item = &ClassInfo> {
    scope.__view().core.classes.iter().map(|class| &class.info)
}

/// The class `T`, if it is registered.
pub fn class_id<T: Entity>(scope: &impl Scope) -> Option<ClassId> {
    scope.__view().core.class_of::<T>()
}

/// An entity's class, while it can be read.
pub fn class_of(scope: &impl Scope, id: EntityId) -> Option<&ClassInfo> {
    let core = scope.__view().core;
    Some(&core.class(core.slots.place(id)?.class).info)
}

/// How many ids can be in use at once.
pub fn entity_limit(world: &World) -> u32 {
    world.core.slots.limit
}

/// Runner 0's steps in a second.
pub fn tick_rate(world: &World) -> f64 {
    world.core.clock.runners[0].hz()
}

/// [`World::step`], with a driver.
pub fn step(world: &mut World, driver: &mut dyn Driver) {
    world.step_with(driver);
}

/// [`World::advance`], with a driver, for a frame that took `real` and simulates `simulated`.
/// With no `real`, no frame hooks run, and the time mode cannot cut it below two ticks.
pub fn advance(
    world: &mut World,
    real: Option<Duration>,
    simulated: Duration,
    driver: &mut dyn Driver,
) -> Frame {
    world.advance_with(real, simulated, driver)
}
