//! The operations that a world and a hook's context share.

use std::any::Any;
use std::time::Duration;

use crate::class::AnyEntity;
use crate::inspect::{Inspection, Tree};
use crate::overlay::{Sampled, overlay};
use crate::riding::with_riders_seated;
use crate::state::Core;
use crate::storage::{ClassIterMutSource, ClassIterSource, Serial, WorldMut, WorldRef};
use crate::{CreationState, Ctx, DestroyOutcome, DestroyReason, Entity, EntityId, EntityRef, Kind};
use crate::{
    Lookup, LookupError, ParentError, Side, Singleton, SpawnError, SpawnOptions, Subscription, Tag,
};

/// What [`Scope`] is built on. It cannot be named outside this crate.
pub trait Sealed: Sized {
    /// Whether no hook is running, so that the hooks that a call causes run before it returns.
    #[doc(hidden)]
    const __OUTSIDE_HOOKS: bool;

    #[doc(hidden)]
    fn __world(&self) -> WorldRef<'_>;
    #[doc(hidden)]
    fn __world_mut(&mut self) -> WorldMut<'_>;

    /// The entity whose hook this is.
    #[doc(hidden)]
    fn __running(&self) -> Option<EntityId> {
        None
    }

    #[doc(hidden)]
    fn __iter_source<T: Entity>(&self) -> ClassIterSource<'_, T> {
        ClassIterSource::new(self.__world())
    }

    #[doc(hidden)]
    fn __iter_mut_source<T: Entity>(&mut self) -> ClassIterMutSource<'_, T> {
        ClassIterMutSource::new(self.__world_mut())
    }
}

/// Changes the world, and then runs the hooks that this causes unless a hook is running.
#[inline]
pub(crate) fn edit_and_settle<S: Sealed, R>(
    scope: &mut S,
    apply: impl FnOnce(WorldMut<'_>) -> R,
) -> R {
    let result = apply(scope.__world_mut());
    if S::__OUTSIDE_HOOKS {
        scope.__world_mut().core.settle();
    }
    result
}

#[inline]
fn core(scope: &impl Sealed) -> &Core {
    scope.__world().core
}

/// What can be done both with a [`World`](crate::World) and inside a hook, with its [`Ctx`].
///
/// ```
/// use entity_core::prelude::*;
///
/// #[entity]
/// struct Wall {
///     x: i32,
/// }
///
/// /// Works from the main loop and from a hook.
/// fn load_level(scope: &mut impl Scope) {
///     for x in 0..3 {
///         scope.spawn::<Wall>(|wall| wall.x = x);
///     }
/// }
///
/// let mut world = World::builder().register::<Wall>().build()?;
/// load_level(&mut world);
/// assert_eq!(world.iter::<Wall>().map(|(_, wall)| wall.x).sum::<i32>(), 3);
/// # Ok::<(), entity_core::SetupError>(())
/// ```
///
/// Hooks never nest. On a `World`, the hooks that a call causes have run when it returns. Inside a
/// hook the call takes effect at once, and those hooks run as soon as the calling one returns.
pub trait Scope: Sealed {
    /// Creates a `T`: runs its constructor, then `init`, then `on_constructed`.
    ///
    /// Three spawns do nothing and give a reference that resolves to `None`: one of a synced class
    /// on a client, one in a replayed tick, and one while the world is being cleared.
    ///
    /// # Panics
    ///
    /// If `T` is not registered, is a part, is a singleton that is alive, or does not fit in the world.
    /// [`try_spawn`](Self::try_spawn) gives these as errors.
    #[doc(alias = "AddEntity")]
    #[track_caller]
    #[inline]
    fn spawn<T: Entity>(&mut self, init: impl FnOnce(&mut T)) -> EntityRef<T> {
        match self.try_spawn(init) {
            Ok(entity) => entity,
            Err(error) => nobody_or_panic(&error),
        }
    }

    /// [`spawn`](Self::spawn), with an error where that panics or does nothing.
    #[inline]
    fn try_spawn<T: Entity>(
        &mut self,
        init: impl FnOnce(&mut T),
    ) -> Result<EntityRef<T>, SpawnError> {
        edit_and_settle(self, |world| world.core.request_spawn(None, init)).map(EntityRef::from_id)
    }

    /// [`try_spawn`](Self::try_spawn), with a parent, tag or owner that `on_constructed` can see.
    fn spawn_with<T: Entity>(
        &mut self,
        options: SpawnOptions,
        init: impl FnOnce(&mut T),
    ) -> Result<EntityRef<T>, SpawnError> {
        edit_and_settle(self, |world| world.core.request_spawn(Some(options), init))
            .map(EntityRef::from_id)
    }

    /// Destroys an entity and its descendants. It is no longer alive, listed or stepped, and can be
    /// read until the last of them has had its `on_destroy`.
    #[inline]
    fn destroy<T: ?Sized>(&mut self, entity: EntityRef<T>) -> DestroyOutcome {
        let outcome =
            edit_and_settle(self, |WorldMut { core, .. }| match core.permit_destroy(entity.id()) {
                Ok(place) if Self::__OUTSIDE_HOOKS => {
                    core.destroy_now(place, DestroyReason::Destroyed);
                    DestroyOutcome::Destroyed
                }
                Ok(place) => {
                    core.queue_destroy(place, DestroyReason::Destroyed);
                    DestroyOutcome::Destroyed
                }
                Err(refusal) => refusal,
            });
        if outcome == DestroyOutcome::NotServer {
            let caller = self.__running();
            self.__world_mut().core.warn_of_refused_destroy(entity.id(), caller);
        }
        outcome
    }

    /// The entity, unless it is gone, is no `T`, or is the one that is running.
    #[doc(alias = "GetEntityById")]
    #[inline]
    fn get<T: Kind + ?Sized>(&self, entity: EntityRef<T>) -> Option<&T> {
        T::kind_find(self.__world(), entity.id())
    }

    /// [`get`](Self::get), for writing.
    #[inline]
    fn get_mut<T: Kind + ?Sized>(&mut self, entity: EntityRef<T>) -> Option<&mut T> {
        let place = core(self).place(entity.id())?;
        T::kind_get_mut(self.__world_mut(), place)
    }

    /// [`get`](Self::get) for a hot loop over many references to one class.
    fn lookup<T: Entity>(&self) -> Lookup<'_, T> {
        Lookup::new(self.__world())
    }

    /// [`get`](Self::get), with the reason if there is no entity.
    fn try_get<T: Kind + ?Sized>(&self, entity: EntityRef<T>) -> Result<&T, LookupError> {
        let place = core(self).place(entity.id()).ok_or(LookupError::Gone)?;
        if !T::kind_includes(core(self), place.class) {
            return Err(LookupError::WrongClass { found: core(self).class_info(place.class).name });
        }
        T::kind_get(self.__world(), place).ok_or(LookupError::Running)
    }

    /// Lends an entity with a [`Ctx`] of its own, to call its methods. `None` if it is gone, or
    /// is running or lent already.
    #[inline]
    fn with<T: Kind + ?Sized, R>(
        &mut self,
        entity: EntityRef<T>,
        method: impl FnOnce(&mut T, &mut Ctx<'_, T>) -> R,
    ) -> Option<R> {
        let place = core(self).place(entity.id())?;
        edit_and_settle(self, |world| T::kind_with(world, place, method))
    }

    /// The same entity as a `U`, if it can be read and is one.
    fn cast<U: Kind + ?Sized>(&self, entity: EntityRef<impl ?Sized>) -> Option<EntityRef<U>> {
        let place = core(self).place(entity.id())?;
        U::kind_includes(core(self), place.class).then(|| EntityRef::from_id(place.id))
    }

    /// The name of the entity's class, while it can be read.
    fn class_name<T: ?Sized>(&self, entity: EntityRef<T>) -> Option<&'static str> {
        Some(core(self).class_info(core(self).place(entity.id())?.class).name)
    }

    /// The entity's class, state, tag, parent and every field, to print or to walk. A field shows by
    /// its `Debug` if it has one. `None` once the entity can no longer be read.
    ///
    /// The fields of the running entity are out of reach here; see [`Ctx::inspect_self`].
    fn inspect<T: ?Sized>(&self, entity: EntityRef<T>) -> Option<Inspection> {
        Inspection::new(self.__world(), entity.id(), None)
    }

    /// Every living entity under its parent, to print or to walk.
    #[doc(alias = "hierarchy", alias = "dump")]
    fn inspect_tree(&self) -> Tree<'_> {
        self.inspect_tree_of::<dyn AnyEntity>()
    }

    /// [`inspect_tree`](Self::inspect_tree) with only the entities of a class, part or trait, each
    /// under its nearest ancestor among them.
    fn inspect_tree_of<T: Kind + ?Sized>(&self) -> Tree<'_> {
        Tree::new(self.__world(), T::kind_includes)
    }

    /// How far the entity has come in its life.
    fn state<T: ?Sized>(&self, entity: EntityRef<T>) -> CreationState {
        let id = core(self).place(entity.id()).map_or(entity.id(), |place| place.id);
        core(self).entities.slots().get(id).map_or(CreationState::Removed, |slot| slot.state())
    }

    /// Whether the entity exists and `destroy` has not reached it.
    #[inline]
    fn is_alive<T: ?Sized>(&self, entity: EntityRef<T>) -> bool {
        core(self).living_place(entity.id()).is_some()
    }

    /// The living entities of a class, part or trait, in creation order, without the running one.
    #[doc(alias = "GetEntities")]
    fn iter<T: Kind + ?Sized>(&self) -> impl Iterator<Item = (EntityRef<T>, &T)> {
        T::kind_iter(self)
    }

    /// [`iter`](Self::iter), for writing.
    fn iter_mut<T: Kind + ?Sized>(&mut self) -> impl Iterator<Item = (EntityRef<T>, &mut T)> {
        T::kind_iter_mut(self)
    }

    /// Calls [`with`](Self::with) on each entity that [`iter`](Self::iter) would give, so the loop
    /// can spawn and destroy. It passes over what is destroyed or spawned meanwhile.
    fn for_each<T: Kind + ?Sized>(&mut self, mut visit: impl FnMut(&mut T, &mut Ctx<'_, T>)) {
        T::kind_visit(self, |scope, id| {
            let entity = EntityRef::from_id(id);
            if scope.is_alive(entity) {
                scope.with(entity, &mut visit);
            }
        });
    }

    /// The one living `T`, unless it is the running entity.
    #[doc(alias = "GetSingleton")]
    fn singleton<T: Singleton>(&self) -> Option<&T> {
        self.get(self.singleton_ref()?)
    }

    /// [`singleton`](Self::singleton), for writing.
    fn singleton_mut<T: Singleton>(&mut self) -> Option<&mut T> {
        self.get_mut(self.singleton_ref()?)
    }

    /// A reference to the one living `T`.
    fn singleton_ref<T: Singleton>(&self) -> Option<EntityRef<T>> {
        let table = core(self).entities.table(core(self).registry.id_of::<T>()?);
        table.living_ids().next_back().map(EntityRef::from_id)
    }

    /// Puts `child` under `parent`, with which it is then destroyed.
    #[doc(alias = "SetParent")]
    fn set_parent<C: ?Sized, P: ?Sized>(
        &mut self,
        child: EntityRef<C>,
        parent: EntityRef<P>,
    ) -> Result<(), ParentError> {
        edit_and_settle(self, |world| world.core.request_parent(child.id(), Some(parent.id())))
    }

    /// Takes `child` from its parent. Nothing happens if it has none, is not alive, or is a synced
    /// entity on a client.
    fn clear_parent<C: ?Sized>(&mut self, child: EntityRef<C>) {
        let _ = edit_and_settle(self, |world| world.core.request_parent(child.id(), None));
    }

    /// The entity's parent.
    fn parent<C: ?Sized>(&self, child: EntityRef<C>) -> Option<EntityRef> {
        core(self).parent(child.id()).map(EntityRef::from_id)
    }

    /// The entity's living children, in creation order.
    #[doc(alias = "Childs")]
    fn children<P: ?Sized>(&self, parent: EntityRef<P>) -> impl Iterator<Item = EntityRef> {
        let children = core(self).children_from(parent.id(), Serial::MIN);
        children
            .map(|(_, child)| EntityRef::from_id(child.id))
            .filter(|&child| self.is_alive(child))
    }

    /// The entity's tag.
    fn tag<T: ?Sized>(&self, entity: EntityRef<T>) -> Option<&str> {
        core(self).tag(entity.id()).map(|tag| &**tag)
    }

    /// Gives the entity a tag in place of the one it had. Tags replicate.
    fn set_tag<T: ?Sized>(&mut self, entity: EntityRef<T>, tag: impl Into<Tag>) {
        self.__world_mut().core.request_tag(entity.id(), Some(tag.into()));
    }

    /// Takes the entity's tag away.
    fn clear_tag<T: ?Sized>(&mut self, entity: EntityRef<T>) {
        self.__world_mut().core.request_tag(entity.id(), None);
    }

    /// The living entities with this tag, in creation order.
    fn tagged(&self, tag: &str) -> impl Iterator<Item = EntityRef> {
        core(self).tagged(tag).map(|place| EntityRef::from_id(place.id))
    }

    /// Sends an event from `source` to those who subscribe to it, or to every entity's events of
    /// this type. Nothing happens if `source` is gone. Events stay on this side of the network.
    fn emit<T: ?Sized, E: Any + Send>(&mut self, source: EntityRef<T>, event: E) {
        edit_and_settle(self, |world| world.core.emit(Some(source.id()), event));
    }

    /// Sends an event that comes from no entity, to listeners and to those who used
    /// [`Ctx::subscribe_all`].
    fn broadcast<E: Any + Send>(&mut self, event: E) {
        edit_and_settle(self, |world| world.core.emit(None, event));
    }

    /// Ends a subscription, if it has not ended.
    fn unsubscribe(&mut self, subscription: Subscription) {
        self.__world_mut().core.events.unsubscribe(subscription);
    }

    /// The world's `R`, such as a renderer or an asset store.
    fn resource<R: Any>(&self) -> Option<&R> {
        core(self).resources.get()
    }

    /// [`resource`](Self::resource), for writing.
    fn resource_mut<R: Any>(&mut self) -> Option<&mut R> {
        self.__world_mut().core.resources.get_mut()
    }

    /// Adds a resource, and gives back the one of its type that was there.
    fn insert_resource<R: Any + Send>(&mut self, resource: R) -> Option<R> {
        self.__world_mut().core.resources.insert(resource)
    }

    /// Takes a resource out of the world.
    fn remove_resource<R: Any>(&mut self) -> Option<R> {
        Some(*self.__world_mut().core.resources.remove()?)
    }

    /// Lends a resource together with the world, to hold it while looping over entities. The world
    /// has no `R` meanwhile.
    fn with_resource<R: Any + Send, V>(
        &mut self,
        borrower: impl FnOnce(&mut R, &mut Self) -> V,
    ) -> Option<V> {
        let resource = self.__world_mut().core.resources.remove::<R>()?;
        let mut loan = scopeguard::guard((resource, self), |(resource, scope)| {
            scope.__world_mut().core.resources.put_back(resource);
        });
        let (resource, scope) = &mut *loan;
        Some(borrower(resource, scope))
    }

    /// Runs `draw` while every `#[sync(interpolate)]` field holds its smooth value for this frame,
    /// and every `#[on_ride]` hook has seated its entity by those values.
    ///
    /// A world starts to keep what this needs at the first call, so values are smooth from the step
    /// after it. A running entity gets its own from [`Ctx::interpolated_self`].
    #[doc(alias = "InterpolatedValue")]
    fn interpolated<R>(&mut self, draw: impl FnOnce(&Self) -> R) -> R {
        let core = self.__world_mut().core;
        core.interpolation.start(&core.registry);
        let mut scratch = Vec::new();
        let interpolated = |field: &crate::extend::FieldInfo| field.interpolated;
        overlay(
            self,
            interpolated,
            |core, place, row| Sampled::present_if(core.blend(place, row, &mut scratch)),
            |scope| with_riders_seated(scope, draw),
        )
    }

    /// Says that the entity has jumped in this tick, so it is not drawn on the way between, and
    /// physics gives it no speed for that.
    fn teleport<T: ?Sized>(&mut self, entity: EntityRef<T>) {
        edit_and_settle(self, |world| world.core.teleport(entity.id()));
    }

    /// Whether this world has the authority. A world with no network does.
    fn is_server(&self) -> bool {
        core(self).side() == Side::Server
    }

    /// Whether this world follows a server.
    fn is_client(&self) -> bool {
        !self.is_server()
    }

    /// Runner 0's count of steps: inside a tick its number, from 0, and between ticks the next one's.
    fn tick(&self) -> u64 {
        core(self).clock.tick()
    }

    /// The simulated time. Inside a step, it is when that step falls.
    fn time(&self) -> Duration {
        Duration::from_nanos(core(self).clock.now())
    }

    /// How far the time is from a runner's last step to its next, from 0 to 1. `None` if there is
    /// no such runner.
    fn blend_fraction(&self, runner: &str) -> Option<f32> {
        let clock = &core(self).clock;
        Some(clock.blend_fraction(clock.find(runner)?))
    }
}

impl Scope for crate::World {}

impl<T: ?Sized + 'static> Scope for Ctx<'_, T> {}

/// What `spawn` does with an error: a spawn that only comes at the wrong time or on the wrong side
/// gives a reference to nobody, and any other is a mistake in the game.
#[cold]
#[track_caller]
pub(crate) fn nobody_or_panic<T>(error: &SpawnError) -> EntityRef<T> {
    match error {
        SpawnError::NotServer { .. }
        | SpawnError::Replaying { .. }
        | SpawnError::Clearing { .. } => EntityRef::from_id(EntityId::NOBODY),
        mistake => panic!("{mistake}"),
    }
}
