//! Running an extension's code inside a world.

use std::any::Any;
use std::any::TypeId;
use std::sync::Arc;
use std::time::Duration;

use super::{ClassInfo, Driver, Row, RpcRun};
use crate::class::Named;
use crate::lifecycle::Task;
use crate::schedule::{System, SystemFn};
use crate::scope::edit_and_settle;
use crate::{AnyEntity, Binding, ClassId, Ctx, DestroyReason, Entity, EntityId, Frame, Phase, Rpc};
use crate::{Scope, SetupError, SpawnOptions, World, WorldBuilder};

/// Runs `system` with the step's `ts` in a phase, after the hooks of the same priority. It appears
/// in the execution order under `name`, and is left out of replays. It must not step the world.
///
/// A world with such a system cannot be forked; see [`set_system`].
pub fn add_system(
    builder: WorldBuilder,
    name: &'static str,
    phase: Phase,
    binding: Binding,
    system: impl FnMut(&mut World, f32) + Send + 'static,
) -> WorldBuilder {
    builder.with_system(System { name, phase, binding, run: SystemFn::Unique(Box::new(system)) })
}

/// [`add_system`] for a plugin. It replaces any system of that name, so that installing the plugin
/// twice does not run it twice, and a fork of the world gets a clone of it.
pub fn set_system(
    builder: WorldBuilder,
    name: &'static str,
    phase: Phase,
    binding: Binding,
    system: impl FnMut(&mut World, f32) + Clone + Send + 'static,
) -> WorldBuilder {
    let run = SystemFn::Cloneable(Box::new(system));
    builder.without_system(name).with_system(System { name, phase, binding, run })
}

/// Runs `observer` for each dying entity, which is its `ctx.me()`, just before the `Destroyed`
/// handlers. The events that it emits are delivered first, so the dying entity hears them too.
pub fn on_dying(
    mut builder: WorldBuilder,
    observer: impl Fn(&mut Ctx<'_, dyn AnyEntity>) + Send + Sync + 'static,
) -> WorldBuilder {
    builder.observers_mut().dying.push(Arc::new(observer));
    builder
}

/// Runs `observer` after each [`Scope::teleport`] in this world, as [`defer`] would. The entity is
/// its `ctx.me()`. On a client it also runs for the server's teleports of an entity that has an
/// interpolated field and is not predicted.
pub fn on_teleport(
    mut builder: WorldBuilder,
    observer: impl Fn(&mut Ctx<'_, dyn AnyEntity>) + Send + Sync + 'static,
) -> WorldBuilder {
    builder.observers_mut().teleport.push(Arc::new(observer));
    builder
}

/// Runs `observer` at the end of each [`World::reset`], when the entities are gone and the clock is
/// at zero. It should leave its plugin as in a fresh world, but for settings.
pub fn on_reset(
    mut builder: WorldBuilder,
    observer: impl Fn(&mut World) + Send + Sync + 'static,
) -> WorldBuilder {
    builder.observers_mut().reset.push(Box::new(observer));
    builder
}

/// Runs `observer` at the end of each *turn*, so that it can tell at what rate a value is written.
///
/// A turn is the hooks and systems of one runner that follow each other at one instant, and the
/// observer gets that runner's steps in a second. What runs between two instants, such as frame
/// hooks and the caller's own code, is a turn with `None`. Replays have no turns.
pub fn on_turn_end(
    mut builder: WorldBuilder,
    observer: impl Fn(&mut World, Option<f64>) + Send + Sync + 'static,
) -> WorldBuilder {
    builder.observers_mut().turn_end.push(Box::new(observer));
    builder
}

/// Has the world count as followed by others while `is_followed` says so, as a server is by its
/// clients. No save can be loaded into it then.
///
/// For this project's crates alone, and no promise.
#[doc(hidden)]
pub fn followed_if(mut builder: WorldBuilder, is_followed: fn(&World) -> bool) -> WorldBuilder {
    builder.observers_mut().followed.push(is_followed);
    builder
}

/// [`WorldBuilder::clone_on_fork`] for a world that is already built: a fork gets `copy` of its `R`.
pub fn copy_on_fork<R: Any + Send>(scope: &mut impl Scope, copy: fn(&R) -> R) {
    scope.__world_mut().core.resources.copy_on_fork(copy);
}

/// Runs `prepare` on the new entity, which is its `ctx.me()`, before `on_constructed`.
pub fn before_constructed(
    options: SpawnOptions,
    prepare: impl FnOnce(&mut Ctx<'_, dyn AnyEntity>) + Send + 'static,
) -> SpawnOptions {
    options.with_preparation(Box::new(prepare))
}

/// Runs `call` as a hook would be run: at once on a world, and in a hook when that has returned.
/// `id` is its `ctx.me()`, and may be gone by then.
pub fn defer(
    scope: &mut impl Scope,
    id: EntityId,
    call: impl FnOnce(&mut Ctx<'_, dyn AnyEntity>) + Send + 'static,
) {
    edit_and_settle(scope, |world| world.core.tasks.push_back(Task::Call(id, Box::new(call))));
}

/// Destroys an entity for a reason, on either side. Nothing happens if it is not alive.
pub fn destroy(world: &mut World, id: EntityId, reason: DestroyReason) {
    if let Some(place) = world.core.living_place(id) {
        world.core.destroy_now(place, reason);
    }
}

/// Destroys entities as one cascade, to whose end they all stay readable. They go in the order of
/// the family tree: the oldest root first, and each entity before its children, oldest first.
///
/// `is_due` is asked about each one that is alive when its turn comes. If a hook panics, those whose
/// turn has not come are left alive.
///
/// For this project's crates alone, and no promise.
#[doc(hidden)]
pub fn destroy_together(
    world: &mut World,
    ids: &[EntityId],
    reason: DestroyReason,
    mut is_due: impl FnMut(&World, EntityId) -> bool,
) {
    world.core.settle();
    world.core.defer_removals();
    let mut deferring = scopeguard::guard(&mut *world, |world| world.core.resume_removals_later());
    for id in deferring.core.in_family_order(ids) {
        if deferring.core.living_place(id).is_some() && is_due(&deferring, id) {
            destroy(&mut deferring, id, reason);
        }
    }
    drop(deferring);
    world.core.settle();
}

/// Destroys every entity that is not of a `local` class, all as one destroy. Nothing can be spawned
/// meanwhile.
pub fn destroy_synced(world: &mut World, reason: DestroyReason) {
    world.core.settle();
    let core = &world.core;
    let mut ids = core.creation_order::<dyn AnyEntity>();
    ids.retain(|&id| !core.class_info(core.entities[id].class()).local);
    world.core.set_clearing(Some(reason));
    let mut world = scopeguard::guard(world, |world| world.core.set_clearing(None));
    destroy_together(&mut world, &ids, reason, |_, _| true);
}

/// A count that grows whenever the parent of an entity that has had children changes. While it
/// stands still, what was worked out from a parent's ancestors still holds.
///
/// For this project's crates alone, and no promise.
#[doc(hidden)]
pub fn subtree_moves(scope: &impl Scope) -> u64 {
    scope.__world().core.family.subtree_moves()
}

/// Runs the RPC at `index` in [`ClassInfo::rpcs`] on an entity, unless that has had its
/// `on_destroy`. False if there is no such RPC or the arguments are malformed.
pub fn call_rpc(scope: &mut impl Scope, id: EntityId, index: usize, arguments: Row<'_>) -> bool {
    run_rpc(scope, id, index, arguments) != RpcRun::Malformed
}

/// [`call_rpc`], with what the method returned.
///
/// With the feature `tracing`, both give the method a span as any hook has, so the caller need not.
///
/// For this project's crates alone, and no promise.
#[doc(hidden)]
pub fn run_rpc(scope: &mut impl Scope, id: EntityId, index: usize, arguments: Row<'_>) -> RpcRun {
    edit_and_settle(scope, |world| {
        let Some(place) = world.core.place(id) else { return RpcRun::Gone };
        if world.core.entities[place.id].state().is_destroyed() {
            return RpcRun::Gone;
        }
        let Some(rpc) = world.core.registry.class(place.class).rpc(index) else {
            return RpcRun::Malformed;
        };
        Arc::clone(rpc)(world, place, arguments)
    })
}

/// An RPC's name, and its arguments as one row.
pub fn rpc_parts<T>(rpc: Rpc<T>) -> (&'static str, super::Records) {
    (rpc.name, rpc.arguments)
}

/// Reads what an RPC returned from a row. `None` if the row is malformed.
///
/// For this project's crates alone, and no promise.
#[doc(hidden)]
pub type ReadAnswer<R> = fn(Row<'_>) -> Option<R>;

/// The same call with no type of answer, and the function that reads its answer.
///
/// For this project's crates alone, and no promise.
#[doc(hidden)]
pub fn split_answer<T, R>(rpc: Rpc<T, R>) -> (Rpc<T>, ReadAnswer<R>) {
    let read_answer = rpc.read_answer;
    (rpc.without_answer(), read_answer)
}

/// Whether the running hook has run for this tick before; see [`Ctx::is_replaying`].
pub fn is_replaying(scope: &impl Scope) -> bool {
    scope.__world().core.clock.is_replaying()
}

/// Whether a listener or an entity waits for broadcasts of `E`. A listener that has been dropped
/// counts until the next broadcast.
///
/// For this project's crates alone, and no promise.
#[doc(hidden)]
pub fn is_heard<E: Any>(scope: &impl Scope) -> bool {
    scope.__world().core.events.is_heard(TypeId::of::<E>())
}

/// Logs a warning, once for each pair of `call` and `class`.
pub fn warn_once(
    scope: &mut impl Scope,
    call: &'static str,
    class: &'static str,
    text: impl std::fmt::Display,
) {
    scope.__world_mut().core.warnings.warn_once(call, class, text);
}

/// Every registered class, by [`ClassId::index`].
pub fn classes(scope: &impl Scope) -> impl ExactSizeIterator<Item = &ClassInfo> {
    scope.__world().core.registry.classes().iter().map(|class| class.info())
}

/// The classes that `T` stands for, by id: itself if it is a class, and if it is a part, all that
/// hold it. If there are none, the error says what to register.
///
/// For this project's crates alone, and no promise.
#[doc(hidden)]
pub fn classes_of<T: Entity>(scope: &impl Scope) -> Result<Vec<ClassId>, SetupError> {
    let found = scope.__world().core.registry.resolve(Named::of::<T>())?;
    Ok(found.into_iter().map(|(class, _)| class).collect())
}

/// Visits the living entities of one class, oldest first, and none that `visit` spawns.
///
/// For this project's crates alone, and no promise.
#[doc(hidden)]
pub fn visit_class<S: Scope>(scope: &mut S, class: ClassId, visit: impl FnMut(&mut S, EntityId)) {
    crate::class::visit_class(scope, class, visit);
}

/// Where the RPC that `T` calls `name` is in the [`ClassInfo::rpcs`] of `class`, which is `T` or
/// holds it as a part.
///
/// For this project's crates alone, and no promise.
#[doc(hidden)]
pub fn rpc_index<T: Entity>(scope: &impl Scope, class: ClassId, name: &str) -> Option<usize> {
    let class = scope.__world().core.registry.classes().get(class.index())?;
    let member = class.member(TypeId::of::<T>())?.member;
    class.info().rpcs.iter().position(|rpc| member.localize(rpc.name) == Some(name))
}

/// The class `T`, if it is registered. A part never is.
pub fn class_id<T: Entity>(scope: &impl Scope) -> Option<ClassId> {
    scope.__world().core.registry.id_of::<T>()
}

/// An entity's class, while it can be read.
pub fn class_of(scope: &impl Scope, id: EntityId) -> Option<&ClassInfo> {
    let core = scope.__world().core;
    Some(core.class_info(core.place(id)?.class))
}

/// How many ids can be in use at once.
pub fn entity_limit(world: &World) -> u32 {
    world.core.entities.slots().limit()
}

/// Runner 0's steps in a second.
pub fn tick_rate(world: &World) -> f64 {
    world.core.clock.tick_runner().hz()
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
