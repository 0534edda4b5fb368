//! Predicted spawns: making one, making it again in a replay, and hearing the server's word on it.

use std::sync::Arc;

use entity_core::extend::{self, Batch, Records};
use entity_core::{Ctx, Entity, EntityId, EntityRef, Scope, SpawnOptions, World};

use super::Predictions;
use super::entity::{Activity, Birth, PredictedEntity, Revival, SpawnName};
use super::spawn_calls::{SpawnCall, rehearse_spawn};
use crate::catalog::copy_field;
use crate::client::mispredicted::{Mistake, Mistakes};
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
    if predictions.borrow().spawn_calls.is_some() && extend::is_in_replay(ctx) {
        return rehearse_spawn(ctx, &predictions, class, name, init);
    }
    if !predictions.borrow().may_spawn(name) {
        return EntityRef::dangling();
    }
    let shape = predictions.borrow().catalog[class].info.schema.root().shape();

    let from_earlier_run = predictions.borrow().unconfirmed.get(class, name);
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
    predictions.borrow().note_spawn_call(|| {
        let (initial, made) = (birth.initial.clone(), Some(entity.id()));
        SpawnCall { spawner: key.spawner, class, initial, made }
    });
    if ctx.is_alive(untyped(entity.id())) {
        let mut predictions = predictions.borrow();
        let schema = &predictions.catalog[class].info.schema;
        predictions.confirmed.apply(schema, &mut birth.initial);
        predictions.unconfirmed.insert(class, name, entity.id());
        predictions.entities.insert(entity.id(), PredictedEntity::spawned(class, birth));
    }
    entity
}

impl Predictions {
    /// The id of the unconfirmed spawn that has this name.
    pub(in crate::client) fn first_id(&self, class: usize, name: SpawnName) -> Option<EntityId> {
        self.unconfirmed.get(class, name)
    }

    /// Makes the predicted spawn with this name into the server's entity, and gives its
    /// constructor's values. `None` if the client made no such spawn. Call
    /// [`finish_confirming`](Self::finish_confirming) after the tick's last event.
    pub(in crate::client) fn confirm(
        &mut self,
        batch: &mut Batch<'_>,
        replicas: &mut Replicas,
        name: SpawnName,
        revival: Revival,
    ) -> Option<Records> {
        let replica = revival.replica;
        let first_id = self.unconfirmed.remove(replica.class(), name)?;
        let mut entity = self.entities.remove(&first_id)?;
        let defaults = entity.birth.take()?.defaults;
        entity.revival = Some(revival);
        if !batch.confirm(first_id, replica.id) && entity.activity == Activity::Stepping {
            entity.activity = Activity::Destroyed(name.tick);
        }
        Session::of(batch.world()).forget(first_id);
        self.entities.insert(replica.id, entity);
        replicas.set_predicted(replica, true);
        self.rename_spawner(first_id, replica.id);
        self.confirmed.insert(first_id, replica.id);
        self.newly_confirmed.insert(first_id, replica.id);
        Some(defaults)
    }

    /// Does [`finish_confirming`](Self::finish_confirming)'s work early for the fields of an entity
    /// that is about to get an RPC, so that it can compare them with the arguments.
    pub(in crate::client) fn prepare_for_rpc(&self, world: &mut World, id: EntityId) {
        if let Some(entity) = self.entities.get(&id) {
            let schema = &self.catalog[entity.class].info.schema;
            self.newly_confirmed.apply_to_entity(world, id, schema);
        }
    }

    /// Puts the new ids of a tick's confirmed spawns in what was predicted and in the inputs, so
    /// that those match the server's. One pass serves them all.
    pub(in crate::client) fn finish_confirming(&mut self, world: &mut World) {
        let renaming = std::mem::take(&mut self.newly_confirmed);
        if renaming.is_empty() {
            return;
        }
        for (&id, entity) in &mut self.entities {
            let schema = &self.catalog[entity.class].info.schema;
            let history = entity.history.iter_mut().map(|saved| &mut saved.values);
            for values in history.chain(entity.birth.as_mut().map(|birth| &mut birth.initial)) {
                renaming.apply(schema, values);
            }
            renaming.apply_to_entity(world, id, schema);
        }
        let controlled: Vec<_> = Session::of(world).inputs.iter().map(|(id, _)| id).collect();
        for id in controlled {
            if let Some(class) = extend::class_of(world, id).map(|class| class.id.index())
                && let Some(input) = &self.catalog[class].info.input
                && let Some(buffer) = Session::of(world).inputs.get_mut(id)
            {
                buffer.values_mut().for_each(|value| _ = renaming.apply(&input.schema, value));
            }
        }
    }

    /// Forgets the spawns up to `tick` that the server has not confirmed, and gives their ids.
    pub(in crate::client) fn take_refused_spawns(
        &mut self,
        tick: u64,
        mistakes: &mut Mistakes,
    ) -> Vec<EntityId> {
        let catalog = Arc::clone(&self.catalog);
        self.take_spawns(|id, entity| {
            let refused = entity.birth.as_ref().filter(|birth| birth.name.tick <= tick);
            if let Some(birth) = refused {
                mistakes.add_event(id, &catalog[entity.class], birth.name.tick, Mistake::Spawn);
            }
            refused.is_some()
        })
    }

    /// Forgets the spawns that a replay did not make again, and gives their ids.
    pub(in crate::client) fn take_unborn_spawns(&mut self) -> Vec<EntityId> {
        self.take_spawns(|_, entity| entity.activity == Activity::Unborn)
    }

    /// Keeps the spawns of a replayed tick whose spawners did not run in it, and so could not make
    /// them again: those that the client has destroyed since, or that were born in that tick.
    pub(super) fn keep_orphans(&mut self, world: &mut World, tick: u64) {
        let sat_out = |spawner: &PredictedEntity| match spawner.activity {
            Activity::Destroyed(destroyed) => destroyed >= tick,
            activity => activity == Activity::Reborn,
        };
        let mut spawners: Vec<_> =
            self.entities.iter().filter(|(_, it)| sat_out(it)).map(|(&id, _)| id).collect();
        while let Some(spawner) = spawners.pop() {
            for id in self.unconfirmed.made_by(spawner, tick..=tick) {
                if let Some(orphan) = self.entities.get_mut(&id)
                    && orphan.activity == Activity::Unborn
                {
                    orphan.rebirth(world, id);
                    spawners.push(id);
                }
            }
        }
    }

    fn take_spawns(
        &mut self,
        mut is_taken: impl FnMut(EntityId, &PredictedEntity) -> bool,
    ) -> Vec<EntityId> {
        let mut taken = Vec::new();
        for (id, entity) in
            self.entities.extract_if(.., |id, it| id.made_by_client() && is_taken(*id, it))
        {
            if let Some(birth) = entity.birth {
                self.unconfirmed.remove(entity.class, birth.name);
            }
            taken.push(id);
        }
        taken
    }

    /// Only a step hook of an entity that this client steps may spawn.
    fn may_spawn(&self, name: SpawnName) -> bool {
        let spawner = self.entities.get(&name.key.spawner);
        self.open_tick == Some(name.tick)
            && spawner.is_some_and(|spawner| spawner.activity == Activity::Stepping)
    }

    /// Takes a spawn back to the end of its first tick, but for the fields that `init` now sets otherwise.
    fn respawn(&mut self, scope: &mut impl Scope, id: EntityId, mut initial: Records) {
        let Some(entity) = self.entities.get_mut(&id) else { return };
        if entity.activity != Activity::Unborn {
            return;
        }
        entity.rebirth(scope, id);
        let Some(birth) = &mut entity.birth else { return };
        self.confirmed.apply(&self.catalog[entity.class].info.schema, &mut initial);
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

    /// The server names the spawns of a confirmed spawn by its new id.
    fn rename_spawner(&mut self, old: EntityId, new: EntityId) {
        for id in self.unconfirmed.made_by(old, 0..=u64::MAX).collect::<Vec<_>>() {
            if let Some(entity) = self.entities.get_mut(&id)
                && let Some(birth) = &mut entity.birth
            {
                self.unconfirmed.remove(entity.class, birth.name);
                birth.name.key.spawner = new;
                self.unconfirmed.insert(entity.class, birth.name, id);
            }
        }
    }
}
