//! The game's own functions for views, with their classes' types erased.

use std::collections::BTreeSet;
use std::marker::PhantomData;
use std::sync::Arc;

use entity_core::{AnyEntity, ClassId, Ctx, Entity, EntityId, EntityRef, Scope, World, extend};

use crate::peer::ClientId;
use crate::shared::Shared;

/// A position on the ground plane.
pub(crate) type Point = [f32; 2];

/// Takes an entity, a client's place in the list that was asked about, and whether it may see it.
type OnVerdict<'a> = &'a mut dyn FnMut(EntityId, usize, bool);

/// The [`visible_if`](super::Config::visible_if) rule of a class or a part.
pub(crate) trait Rule: Send + Sync {
    /// Gives a verdict for each entity of `class` and each of `clients`.
    fn judge_all(
        &self,
        world: &mut World,
        class: ClassId,
        clients: &[ClientId],
        verdict: OnVerdict<'_>,
    );

    /// The same for `ctx.me()` alone.
    fn judge_me(
        &self,
        ctx: &mut Ctx<'_, dyn AnyEntity>,
        clients: &[ClientId],
        verdict: OnVerdict<'_>,
    );

    /// The name of the class or part whose rule it was, if the last verdict was a refusal.
    fn refuser(&self, id: EntityId, client: ClientId) -> &'static str;
}

/// The [`position`](super::Config::position) function of a class or a part.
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

    fn locate_all(&self, world: &World, class: ClassId, found: &mut dyn FnMut(EntityId, Point));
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
    fn judge_all(
        &self,
        world: &mut World,
        class: ClassId,
        clients: &[ClientId],
        verdict: OnVerdict<'_>,
    ) {
        extend::visit_class(world, class, |world, id| {
            world.with(EntityRef::from_id(id), |entity, ctx| {
                self.ask(entity, ctx, clients, verdict)
            });
        });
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

    fn refuser(&self, _: EntityId, _: ClientId) -> &'static str {
        let path = std::any::type_name::<T>();
        path.rsplit("::").next().unwrap_or(path)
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

    fn locate_all(&self, world: &World, class: ClassId, found: &mut dyn FnMut(EntityId, Point)) {
        for (reference, entity) in world.iter::<T>() {
            if extend::class_of(world, reference.id()).is_some_and(|its| its.id == class) {
                found(reference.id(), (self.function)(entity));
            }
        }
    }
}

/// Two rules of one class, both of which must accept a client.
struct Both {
    rules: [Arc<dyn Rule>; 2],
    /// What the first refused when all were last judged.
    refused_by_first: Shared<Refusals>,
}

type Refusals = BTreeSet<(EntityId, ClientId)>;

impl Both {
    /// Gives what the first rule has refused.
    fn judge(
        &self,
        clients: &[ClientId],
        verdict: OnVerdict<'_>,
        mut ask: impl FnMut(&dyn Rule, OnVerdict<'_>),
    ) -> Refusals {
        let mut refused = BTreeSet::new();
        ask(&*self.rules[0], &mut |id, place, visible| {
            refused.extend((!visible).then_some((id, clients[place])));
        });
        ask(&*self.rules[1], &mut |id, place, visible| {
            verdict(id, place, visible && !refused.contains(&(id, clients[place])));
        });
        refused
    }
}

impl Rule for Both {
    fn judge_all(
        &self,
        world: &mut World,
        class: ClassId,
        clients: &[ClientId],
        verdict: OnVerdict<'_>,
    ) {
        let refused = self.judge(clients, verdict, |rule, verdict| {
            rule.judge_all(world, class, clients, verdict)
        });
        *self.refused_by_first.borrow() = refused;
    }

    fn judge_me(
        &self,
        ctx: &mut Ctx<'_, dyn AnyEntity>,
        clients: &[ClientId],
        verdict: OnVerdict<'_>,
    ) {
        self.judge(clients, verdict, |rule, verdict| rule.judge_me(ctx, clients, verdict));
    }

    fn refuser(&self, id: EntityId, client: ClientId) -> &'static str {
        let was_first = self.refused_by_first.borrow().contains(&(id, client));
        self.rules[usize::from(!was_first)].refuser(id, client)
    }
}

/// The rule that accepts what all of `rules` do, if there are any. A class's own rule must not show
/// what its part's hides.
pub(crate) fn all_of(rules: Vec<Arc<dyn Rule>>) -> Option<Arc<dyn Rule>> {
    rules.into_iter().reduce(|first, second| {
        Arc::new(Both { rules: [first, second], refused_by_first: Shared::new(BTreeSet::new()) })
    })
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
