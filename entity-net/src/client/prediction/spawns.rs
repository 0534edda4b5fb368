//! Predicted spawns: making one, making it again in a replay, and hearing the server's word on it.

use std::sync::Arc;

use entity_core::extend::{self, Batch, Records};
use entity_core::{Ctx, Entity, EntityId, EntityRef, Scope, SpawnOptions, World};

use super::Predictions;
use super::entity::{Activity, Birth, PredictedEntity, Revival, SpawnName};
use super::references::{Renaming, holds_references};
use crate::catalog::copy_field;
use crate::client::replicas::{ALL_FIELDS, Replicas};
use crate::session::{Session, untyped};
use crate::shared::Shared;
use crate::wire::SpawnKey;

/// The client's half of [`NetCtx::spawn_predicted`](crate::NetCtx::spawn_predicted).
#[track_caller]
pub(crate) fn spawn_predicted<T: ?Sized + 'static, U: Entity>(
    ctx: &mut Ctx<'_, T>,
    key: SpawnKey,
    init: impl FnOnce(&mut U),
) -> EntityRef<U> {
    let Some(class) = extend::class_id::<U>(ctx).map(|class| class.index()) else {
        // It is not registered, and a plain spawn says so.
        return ctx.spawn(init);
    };
    let Some(predictions) = ctx.resource::<Shared<Predictions>>().cloned() else {
        return EntityRef::dangling();
    };
    let name = SpawnName { tick: ctx.tick(), key };
    if !predictions.borrow().may_spawn(name) {
        return EntityRef::dangling();
    }
    let shape = predictions.borrow().catalog[class].info.schema.root().shape();

    let from_earlier_run = predictions.borrow().find_spawn(class, name);
    if let Some(id) = from_earlier_run {
        if let Some(mut entity) = extend::construct::<U>(ctx, id) {
            init(&mut entity);
            predictions.borrow().respawn(ctx, id, extend::values_of(&entity, shape));
        }
        return EntityRef::from_id(id);
    }

    let mut birth = Birth { name, defaults: Records::default(), initial: Records::default() };
    let options = extend::before_constructed(SpawnOptions::new(), |ctx| {
        let me = ctx.me().id();
        extend::set_predicted(ctx, me, true);
        let session = Session::of(ctx);
        if let Some(client) = session.local_client() {
            session.owners.set(me, client);
        }
    });
    let entity = extend::spawn_predicted(ctx, options, |entity: &mut U| {
        birth.defaults = extend::values_of(entity, shape);
        init(entity);
        birth.initial = extend::values_of(entity, shape);
    });
    if ctx.is_alive(untyped(entity.id())) {
        predictions.borrow().entities.insert(entity.id(), PredictedEntity::spawned(class, birth));
    }
    entity
}

impl Predictions {
    /// Makes the predicted spawn with this name into the server's entity, and gives its
    /// constructor's values. `None` if the client made no such spawn.
    pub(in crate::client) fn confirm(
        &mut self,
        batch: &mut Batch<'_>,
        replicas: &mut Replicas,
        name: SpawnName,
        revival: Revival,
    ) -> Option<Records> {
        let replica = revival.replica;
        let first_id = self.find_spawn(replica.class(), name)?;
        let mut entity = self.entities.remove(&first_id)?;
        let defaults = entity.birth.take()?.defaults;
        entity.revival = Some(revival);
        if !batch.confirm(first_id, replica.id) && entity.activity == Activity::Stepping {
            entity.activity = Activity::Destroyed(name.tick);
        }
        Session::of(batch.world()).forget(first_id);
        self.entities.insert(replica.id, entity);
        replicas.set_predicted(replica, true);
        self.rename(batch.world(), first_id, replica.id);
        Some(defaults)
    }

    /// Forgets the spawns up to `tick` that the server has not confirmed, and gives their ids.
    pub(in crate::client) fn take_refused_spawns(&mut self, tick: u64) -> Vec<EntityId> {
        self.take_spawns(|entity| entity.birth.as_ref().is_some_and(|it| it.name.tick <= tick))
    }

    /// Forgets the spawns that a replay did not make again, and gives their ids.
    pub(in crate::client) fn take_unborn_spawns(&mut self) -> Vec<EntityId> {
        self.take_spawns(|entity| entity.activity == Activity::Unborn)
    }

    /// Keeps the spawns of a replayed tick whose spawners did not run in it, and so could not make
    /// them again: those that the client has destroyed since, or that were born in that tick.
    pub(super) fn keep_orphans(&mut self, world: &mut World, tick: u64) {
        while let Some(id) = self.find_orphan(tick) {
            self.entities.entry(id).and_modify(|entity| entity.rebirth(world, id));
        }
    }

    fn find_orphan(&self, tick: u64) -> Option<EntityId> {
        let sat_out = |spawner: &PredictedEntity| match spawner.activity {
            Activity::Destroyed(destroyed) => destroyed >= tick,
            activity => activity == Activity::Reborn,
        };
        let is_orphan = |birth: &Birth| {
            birth.name.tick == tick
                && self.entities.get(&birth.name.key.spawner).is_some_and(sat_out)
        };
        let mut unborn = self.entities.iter().filter(|(_, it)| it.activity == Activity::Unborn);
        unborn.find(|(_, it)| it.birth.as_ref().is_some_and(is_orphan)).map(|(&id, _)| id)
    }

    fn take_spawns(&mut self, is_taken: impl Fn(&PredictedEntity) -> bool) -> Vec<EntityId> {
        let taken = self.entities.extract_if(.., |id, it| id.made_by_client() && is_taken(it));
        taken.map(|(id, _)| id).collect()
    }

    /// Only a step hook of an entity that this client steps may spawn.
    fn may_spawn(&self, name: SpawnName) -> bool {
        let spawner = self.entities.get(&name.key.spawner);
        self.open_tick == Some(name.tick)
            && spawner.is_some_and(|spawner| spawner.activity == Activity::Stepping)
    }

    fn find_spawn(&self, class: usize, name: SpawnName) -> Option<EntityId> {
        // A client's own ids sort after the server's.
        let mut unconfirmed = self.entities.iter().rev().take_while(|(id, _)| id.made_by_client());
        let is_it = |entity: &PredictedEntity| {
            entity.class == class && entity.birth.as_ref().is_some_and(|birth| birth.name == name)
        };
        unconfirmed.find(|(_, entity)| is_it(entity)).map(|(&id, _)| id)
    }

    /// Takes a spawn back to the end of its first tick, but for the fields that `init` now sets otherwise.
    fn respawn(&mut self, scope: &mut impl Scope, id: EntityId, initial: Records) {
        let Some(entity) = self.entities.get_mut(&id) else { return };
        if entity.activity != Activity::Unborn {
            return;
        }
        entity.rebirth(scope, id);
        let Some(birth) = &mut entity.birth else { return };
        let mut values = initial.clone();
        extend::capture(scope, id, values.row_mut(0), ALL_FIELDS);
        for field in &self.catalog[entity.class].info.fields {
            if field.of(initial.row(0)) != field.of(birth.initial.row(0)) {
                copy_field(field, initial.row(0), &mut values.row_mut(0));
            }
        }
        extend::restore(scope, id, values.row(0), ALL_FIELDS);
        birth.initial = initial;
    }

    /// Puts a confirmed spawn's new id in what was predicted, so that it matches the server's.
    fn rename(&mut self, world: &mut World, old: EntityId, new: EntityId) {
        let catalog = Arc::clone(&self.catalog);
        let renaming = Renaming::new(old, new);
        for (&id, entity) in &mut self.entities {
            if let Some(birth) = &mut entity.birth
                && birth.name.key.spawner == old
            {
                birth.name.key.spawner = new;
            }
            let schema = &catalog[entity.class].info.schema;
            if !holds_references(schema) {
                continue;
            }
            for saved in &mut entity.history {
                renaming.apply(schema, &mut saved.values);
            }
            let mut present = Records::new(schema.root().shape(), 1);
            if extend::capture(world, id, present.row_mut(0), ALL_FIELDS).is_some()
                && renaming.apply(schema, &mut present)
            {
                extend::restore(world, id, present.row(0), ALL_FIELDS);
            }
        }
    }
}
