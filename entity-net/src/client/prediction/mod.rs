//! The entities that a client steps ahead of the server, and what it predicted for each tick.
//!
//! No method of [`Predictions`] runs a hook. `reconcile` and `playback` do that between their calls.

mod entity;
mod references;
mod rollback;
mod spawn_calls;
mod spawns;
mod unconfirmed;

use std::collections::BTreeMap;
use std::sync::Arc;

use entity::{Activity, PredictedEntity};
pub(super) use entity::{Revival, SpawnName};
use entity_core::extend::{self, Driver, Records, Row, Schema};
use entity_core::{EntityId, Scope, Tag, World};
use references::Renaming;
pub(super) use rollback::Verdict;
pub(crate) use rollback::unequal_fields;
pub(super) use spawn_calls::SpawnCall;
pub(crate) use spawns::spawn_predicted;
use unconfirmed::Unconfirmed;

use super::replicas::{ALL_FIELDS, Replica, Replicas};
use crate::catalog::Catalog;
use crate::session::{Session, untyped};
use crate::shared::Shared;
use crate::spans::stage;

/// Every entity that this client predicts.
#[derive(Debug)]
pub(super) struct Predictions {
    catalog: Arc<Catalog>,
    entities: BTreeMap<EntityId, PredictedEntity>,
    unconfirmed: Unconfirmed,
    /// The confirmed spawns that the server still has, whose first ids the game may yet use.
    confirmed: Renaming,
    /// The spawns that the present events have confirmed, whose first ids are still in what was predicted.
    newly_confirmed: Renaming,
    /// The client's own tick that has begun and not ended. Frame hooks and the server's ticks may
    /// run meanwhile, but see another number.
    open_tick: Option<u64>,
    rollbacks: u64,
    /// `None` unless the replay check is at work.
    spawn_calls: Option<Vec<SpawnCall>>,
}

impl Predictions {
    pub(super) fn new(catalog: Arc<Catalog>) -> Self {
        Self {
            catalog,
            entities: BTreeMap::new(),
            unconfirmed: Unconfirmed::default(),
            confirmed: Renaming::default(),
            newly_confirmed: Renaming::default(),
            open_tick: None,
            rollbacks: 0,
            spawn_calls: None,
        }
    }

    pub(super) fn clear(&mut self) {
        *self = Self::new(Arc::clone(&self.catalog));
    }

    pub(super) fn is_empty(&self) -> bool {
        self.entities.is_empty()
    }

    pub(super) fn contains(&self, id: EntityId) -> bool {
        self.entities.contains_key(&id)
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = EntityId> {
        self.entities.keys().copied()
    }

    /// How often it has gone back to the server's state.
    pub(super) fn rollbacks(&self) -> u64 {
        self.rollbacks
    }

    /// The entities that a tick would step now, and those that are destroyed since the last.
    pub(super) fn stepping(&self) -> impl Iterator<Item = EntityId> {
        self.entities.iter().filter(|(_, entity)| entity.is_running()).map(|(&id, _)| id)
    }

    /// What was predicted for an entity at the end of `tick`, if that is still kept.
    pub(super) fn values_at(&self, id: EntityId, tick: u64) -> Option<Row<'_>> {
        let mut history = self.entities.get(&id)?.history.iter();
        Some(history.find(|saved| saved.tick == tick)?.values.row(0))
    }

    /// What the client's newest tick made of an entity. `None` while that tick is open.
    pub(super) fn values_left_by_last_tick(&self, id: EntityId) -> Option<Row<'_>> {
        let last = self.entities.get(&id)?.history.back().filter(|_| self.open_tick.is_none())?;
        Some(last.values.row(0))
    }

    /// Whether the client has spawned or destroyed an entity in a later tick.
    pub(super) fn came_or_went_after(&self, id: EntityId, tick: u64) -> bool {
        self.entities.get(&id).is_some_and(|entity| {
            entity.birth.as_ref().is_some_and(|birth| birth.name.tick > tick)
                || matches!(entity.activity, Activity::Destroyed(destroyed) if destroyed > tick)
        })
    }

    /// The server's tag for an entity that the client may destroy, and would then construct again.
    pub(super) fn servers_tag(&mut self, id: EntityId) -> Option<&mut Option<Tag>> {
        Some(&mut self.entities.get_mut(&id)?.revival.as_mut()?.tag)
    }

    /// Starts to predict one of the server's entities, from the next checkpoint on.
    pub(super) fn start(&mut self, world: &World, replica: Replica) {
        let tag = world.tag(untyped(replica.id)).map(Tag::from);
        let granted = || PredictedEntity::granted(Revival { replica, tag });
        let entity = self.entities.entry(replica.id).or_insert_with(granted);
        // One that the client destroyed, lost and has got back is its own to have destroyed again.
        if entity.activity == Activity::Forfeited {
            entity.activity = Activity::Destroyed(0);
        }
    }

    /// Stops predicting an entity that has another owner now, and gives it the server's values.
    pub(super) fn stop(&mut self, world: &mut World, replicas: &mut Replicas, replica: Replica) {
        let Some(mut entity) = self.entities.remove(&replica.id) else { return };
        set_stepping(world, replicas, replica, false);
        if !world.is_alive(untyped(replica.id)) {
            entity.activity = Activity::Forfeited;
            self.entities.insert(replica.id, entity);
        }
    }

    /// Forgets an entity that the server takes away, and gives it the server's last values.
    pub(super) fn remove(&mut self, world: &mut World, replicas: &mut Replicas, replica: Replica) {
        self.confirmed.remove(replica.id);
        if self.entities.remove(&replica.id).is_some() {
            set_stepping(world, replicas, replica, false);
        }
    }

    /// Saves each entity that ran in the tick that is ending.
    fn save_tick(&mut self, world: &mut World, is_replaying: bool) {
        stage!(client, "record");
        let tick = world.tick();
        self.open_tick = None;
        if is_replaying {
            self.keep_orphans(world, tick);
        }
        for (&id, entity) in self.entities.iter_mut().filter(|(_, entity)| entity.is_running()) {
            if extend::class_of(world, id).is_none() {
                entity.activity = Activity::Destroyed(tick);
                continue;
            }
            let class = &self.catalog[entity.class];
            entity.save(world, id, class, tick);
            // A hook may have copied a first reference from a field that is not synced.
            if let Some(saved) = entity.history.back_mut()
                && self.confirmed.apply(&class.info.schema, &mut saved.values)
            {
                extend::restore(world, id, saved.values.row(0), ALL_FIELDS);
                // A set or a map may be in another order now.
                extend::capture(world, id, saved.values.row_mut(0), ALL_FIELDS);
            }
            if entity.activity == Activity::Reborn {
                entity.activity = Activity::Stepping;
                extend::set_predicted(world, id, true);
            }
        }
    }
}

/// Whether this is a client that predicts the entity, or has just spawned it to do so.
pub(crate) fn is_predicted(scope: &impl Scope, id: EntityId) -> bool {
    let predictions = scope.resource::<Shared<Predictions>>().and_then(Shared::try_borrow);
    id.made_by_client() || predictions.is_some_and(|predictions| predictions.contains(id))
}

/// On a client, gives each confirmed spawn in values that are about to be sent the id that the
/// server knows it by.
pub(crate) fn use_server_ids(scope: &impl Scope, schema: &Schema, values: &mut Records) {
    if let Some(predictions) = scope.resource::<Shared<Predictions>>() {
        predictions.borrow().confirmed.apply(schema, values);
    }
}

/// Hands an entity's predicted fields to the client or back to the server, at the server's values.
fn set_stepping(world: &mut World, replicas: &mut Replicas, replica: Replica, stepping: bool) {
    extend::set_predicted(world, replica.id, stepping);
    replicas.set_predicted(replica, stepping);
    if let Some((values, _)) = replicas.applied_values(replica) {
        extend::restore(world, replica.id, values, ALL_FIELDS);
    }
}

/// Runs around each of the client's own ticks, the first time and in a replay, and saves it.
#[derive(Debug)]
pub(super) struct Recorder<'a> {
    pub(super) predictions: &'a Shared<Predictions>,
    pub(super) is_replaying: bool,
}

impl Driver for Recorder<'_> {
    fn before_tick(&mut self, world: &mut World) {
        Session::of(world).restart_spawn_keys();
        let tick = world.tick();
        self.predictions.borrow().open_tick = Some(tick);
        if let Some(client) = Session::of(world).client_mut().filter(|_| !self.is_replaying) {
            client.set_next_tick(tick + 1);
        }
    }

    fn after_tick(&mut self, world: &mut World) {
        if !self.is_replaying {
            let tick = world.tick();
            let session = Session::of(world);
            session.inputs.latch_all(tick, session.view_time());
        }
        self.predictions.borrow().save_tick(world, self.is_replaying);
    }
}
