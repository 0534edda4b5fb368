//! The game's own functions for views, with their classes' types erased.

use std::marker::PhantomData;
use std::sync::Arc;

use entity_core::{AnyEntity, ClassId, Ctx, Entity, EntityId, EntityRef, Scope, World};

use crate::peer::ClientId;

/// A position on the ground plane.
pub(crate) type Point = [f32; 2];

/// Takes an entity, a client's place in the list that was asked about, and whether it may see it.
type OnVerdict<'a> = &'a mut dyn FnMut(EntityId, usize, bool);

/// The [`visible_if`](super::Config::visible_if) rule of one class.
pub(crate) trait Rule: Send + Sync {
    /// Gives a verdict for each entity of the class and each of `clients`.
    fn judge_all(&self, world: &mut World, clients: &[ClientId], verdict: OnVerdict<'_>);

    /// The same for `ctx.me()` alone.
    fn judge_me(
        &self,
        ctx: &mut Ctx<'_, dyn AnyEntity>,
        clients: &[ClientId],
        verdict: OnVerdict<'_>,
    );
}

/// The [`position`](super::Config::position) function of one class.
pub(crate) trait Locator: Send + Sync {
    fn locate(&self, world: &World, id: EntityId) -> Option<Point>;

    fn locate_me(&self, ctx: &Ctx<'_, dyn AnyEntity>) -> Option<Point>;

    /// Adds the index and position of each of `ids` to `found`.
    fn locate_each(
        &self,
        world: &World,
        ids: &[(ClassId, EntityId)],
        found: &mut Vec<(u32, Point)>,
    );

    fn locate_all(&self, world: &World, found: &mut dyn FnMut(EntityId, Point));
}

/// A function of the game's that takes a `T`.
struct Typed<T, F> {
    function: F,
    class: PhantomData<fn(&T)>,
}

impl<T: Entity, F: Fn(&T, &Ctx<'_, T>, ClientId) -> bool> Typed<T, F> {
    fn ask(&self, entity: &T, ctx: &Ctx<'_, T>, clients: &[ClientId], verdict: OnVerdict<'_>) {
        for (place, &client) in clients.iter().enumerate() {
            verdict(ctx.me().id(), place, (self.function)(entity, ctx, client));
        }
    }
}

impl<T: Entity, F: Fn(&T, &Ctx<'_, T>, ClientId) -> bool + Send + Sync> Rule for Typed<T, F> {
    fn judge_all(&self, world: &mut World, clients: &[ClientId], verdict: OnVerdict<'_>) {
        world.for_each::<T>(|entity, ctx| self.ask(entity, ctx, clients, verdict));
    }

    fn judge_me(
        &self,
        ctx: &mut Ctx<'_, dyn AnyEntity>,
        clients: &[ClientId],
        verdict: OnVerdict<'_>,
    ) {
        let me = EntityRef::<T>::from_id(ctx.me().id());
        ctx.with(me, |entity, ctx| self.ask(entity, ctx, clients, verdict));
    }
}

impl<T: Entity, F: Fn(&T) -> Point + Send + Sync> Locator for Typed<T, F> {
    fn locate(&self, world: &World, id: EntityId) -> Option<Point> {
        world.get(EntityRef::<T>::from_id(id)).map(&self.function)
    }

    fn locate_me(&self, ctx: &Ctx<'_, dyn AnyEntity>) -> Option<Point> {
        ctx.get(EntityRef::<T>::from_id(ctx.me().id())).map(&self.function)
    }

    fn locate_each(
        &self,
        world: &World,
        ids: &[(ClassId, EntityId)],
        found: &mut Vec<(u32, Point)>,
    ) {
        let lookup = world.lookup::<T>();
        for &(_, id) in ids {
            if let Some(entity) = lookup.get(EntityRef::from_id(id)) {
                found.push((id.index(), (self.function)(entity)));
            }
        }
    }

    fn locate_all(&self, world: &World, found: &mut dyn FnMut(EntityId, Point)) {
        for (reference, entity) in world.iter::<T>() {
            found(reference.id(), (self.function)(entity));
        }
    }
}

pub(super) fn rule<T: Entity>(
    function: impl Fn(&T, &Ctx<'_, T>, ClientId) -> bool + Send + Sync + 'static,
) -> Arc<dyn Rule> {
    Arc::new(Typed { function, class: PhantomData })
}

pub(super) fn locator<T: Entity>(
    function: impl Fn(&T) -> Point + Send + Sync + 'static,
) -> Arc<dyn Locator> {
    Arc::new(Typed { function, class: PhantomData })
}
