//! The entities that a client steps ahead of the server, and what it predicted for each tick.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use entity_core::extend::{self, Batch, Driver, LeafKind, List, Records, RollbackFields, Schema};
use entity_core::{Ctx, Entity, EntityId, EntityRef, Scope, SpawnOptions, Tag, World};

use super::playback::{replicas_of, with_replicas};
use super::replicas::Replica;
use crate::catalog::{Class, copy_field};
use crate::game::{MOST_SAMPLES, Session, any};
use crate::wire::SpawnKey;

/// An entity at the end of a tick.
#[derive(Debug)]
pub(super) struct Snapshot {
    pub(super) tick: u64,
    pub(super) values: Records,
    pub(super) plain: RollbackFields,
}

impl Snapshot {
    pub(super) fn take(world: &mut World, id: EntityId, tick: u64, mut values: Records) -> Self {
        extend::capture(world, id, values.row_mut(0), &[]);
        Self { tick, values, plain: extend::save_rollback(world, id) }
    }
}

/// How a predicted spawn began, until the server confirms it.
#[derive(Debug)]
pub(super) struct Birth {
    pub(super) tick: u64,
    key: SpawnKey,
    /// Its synced fields after its constructor, and after `init`.
    defaults: Records,
    initial: Records,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    /// It shows the server's values until the next checkpoint.
    Waiting,
    Stepping,
    /// A replay has gone back to before its birth.
    Unborn,
    /// The replay has spawned it again, and steps it from the next tick on.
    Reborn,
    /// The client destroyed it in this tick.
    Destroyed(u64),
    /// The client destroyed it and then lost it to another owner, so it has to show it again.
    Forfeited,
}

/// What it takes to construct a confirmed spawn again.
#[derive(Clone, Debug)]
pub(super) struct Revival {
    pub(super) replica: Replica,

    pub(super) tag: Option<Tag>,
}

#[derive(Debug)]
pub(super) struct Tracked {
    pub(super) class: usize,
    pub(super) stage: Stage,
    /// Oldest first.
    pub(super) history: VecDeque<Snapshot>,
    pub(super) birth: Option<Birth>,
    pub(super) revival: Option<Revival>,
}

impl Tracked {
    fn new(class: usize, stage: Stage) -> Self {
        Self { class, stage, history: VecDeque::new(), birth: None, revival: None }
    }

    /// Takes a spawn back to the end of its first tick, unless that tick is still running.
    fn rebirth(&mut self, scope: &mut impl Scope, id: EntityId) {
        self.stage = Stage::Reborn;
        let Some(first) = self.history.pop_front() else { return };
        extend::restore(scope, id, first.values.row(0), &[]);
        extend::restore_rollback(scope, id, &first.plain);
    }
}

/// It is a resource of the world, so that hooks can spawn.
#[derive(Debug, Default)]
pub(super) struct Predictions {
    pub(super) entities: BTreeMap<EntityId, Tracked>,
    /// The client's own tick that has begun and not ended. Frame hooks and the server's ticks may
    /// run meanwhile, but see another number.
    open_tick: Option<u64>,
    /// How many ticks back hooks may look.
    pub(super) most_rewind: u64,
}

impl Predictions {
    pub(super) fn new(most_rewind: u64) -> Self {
        Self { most_rewind, ..Self::default() }
    }

    pub(super) fn of(scope: &mut impl Scope) -> &mut Self {
        scope.resource_mut().expect("a client's world keeps its predictions")
    }

    fn find_spawn(&self, class: usize, (tick, key): (u64, SpawnKey)) -> Option<EntityId> {
        let born_so = |birth: &Birth| (birth.tick, birth.key) == (tick, key);
        let mut unconfirmed = self.entities.iter().rev().take_while(|(id, _)| id.made_by_client());
        unconfirmed
            .find(|(_, it)| it.class == class && it.birth.as_ref().is_some_and(born_so))
            .map(|(&id, _)| id)
    }

    /// The server's tag for an entity that the client may destroy, and would then construct again.
    pub(super) fn tag_of(world: &mut World, id: EntityId) -> Option<&mut Option<Tag>> {
        Some(&mut Self::of(world).entities.get_mut(&id)?.revival.as_mut()?.tag)
    }

    /// Starts to predict one of the server's entities, or stops and gives it the server's values.
    pub(super) fn set_owned(world: &mut World, replica: Replica, owned: bool) {
        if owned {
            // A spawn that comes back to its maker is that client's to destroy again.

            let tag = world.tag(any(replica.id)).map(Tag::from);
            let tracked = Self::of(world).entities.entry(replica.id).or_insert_with(|| Tracked {
                revival: Some(Revival { replica, tag }),
                ..Tracked::new(replica.block.0 as usize, Stage::Waiting)
            });
            if tracked.stage == Stage::Forfeited {
                tracked.stage = Stage::Destroyed(0);
            }
        } else if let Some(tracked) = Self::of(world).entities.remove(&replica.id) {
            set_stepping(world, replica, false);
            if !world.is_alive(any(replica.id)) {
                let forfeited = Tracked { stage: Stage::Forfeited, ..tracked };
                Self::of(world).entities.insert(replica.id, forfeited);
            }
        }
    }

    /// Keeps the spawns of a replayed tick whose spawners did not run in it, and so could not make
    /// them again: those that the client has destroyed since, or that were born in that tick.
    pub(super) fn keep_orphans(&mut self, world: &mut World, tick: u64) {
        let sat_out = |it: &Tracked| match it.stage {
            Stage::Destroyed(destroyed) => destroyed >= tick,
            stage => stage == Stage::Reborn,
        };
        loop {
            let is_orphan = |birth: &Birth| {
                birth.tick == tick && self.entities.get(&birth.key.spawner).is_some_and(sat_out)
            };
            let mut unborn = self.entities.iter().filter(|(_, it)| it.stage == Stage::Unborn);
            let orphan = unborn.find(|(_, it)| it.birth.as_ref().is_some_and(is_orphan));
            let Some((&id, _)) = orphan else { return };
            self.entities.entry(id).and_modify(|tracked| tracked.rebirth(world, id));
        }
    }

    /// Makes the predicted spawn that the server's `replica` confirms into that entity, and gives
    /// its constructor's values. `None` if the client made no such spawn.
    pub(super) fn confirm(
        batch: &mut Batch<'_>,
        birth: (u64, SpawnKey),
        replica: Replica,
        tag: &Option<Tag>,
    ) -> Option<Records> {
        let this = Self::of(batch.world());
        let local = this.find_spawn(replica.block.0 as usize, birth)?;
        let mut tracked = this.entities.remove(&local)?;
        let defaults = tracked.birth.take()?.defaults;
        tracked.revival = Some(Revival { replica, tag: tag.clone() });
        if !batch.confirm(local, replica.id) && tracked.stage == Stage::Stepping {
            tracked.stage = Stage::Destroyed(birth.0);
        }
        let world = batch.world();
        Session::of(world).forget(local);
        Self::of(world).entities.insert(replica.id, tracked);
        if let Some(block) = replicas_of(world).block_mut(replica.block) {
            block.shown.set_predicted(replica.row.into(), true);
        }
        world.with_resource(|this: &mut Self, world| this.rename(world, local, replica.id));
        Some(defaults)
    }

    /// Puts a confirmed spawn's new id in what was predicted, so that it matches the server's.
    fn rename(&mut self, world: &mut World, old: EntityId, new: EntityId) {
        let catalog = Arc::clone(&Session::of(world).catalog);
        let ids = [old, new].map(|id| Records::of(&id));
        for (&id, tracked) in &mut self.entities {
            if let Some(birth) = tracked.birth.as_mut().filter(|birth| birth.key.spawner == old) {
                birth.key.spawner = new;
            }
            let schema = &catalog.classes[tracked.class].info.schema;
            if !holds_references(schema) {
                continue;
            }
            for snapshot in &mut tracked.history {
                replace_id(schema, 0, &mut snapshot.values, &ids);
            }
            let mut now = Records::new(schema.root().shape(), 1);
            if extend::capture(world, id, now.row_mut(0), &[]).is_some()
                && replace_id(schema, 0, &mut now, &ids)
            {
                extend::restore(world, id, now.row(0), &[]);
            }
        }
    }
}

fn holds_references(schema: &Schema) -> bool {
    let mut leaves = schema.layouts().iter().flat_map(|layout| &layout.leaves);
    leaves.any(|leaf| leaf.kind == LeafKind::Entity)
}

/// Replaces one flattened id by another in rows of a layout, and in their lists. True if it was there.
fn replace_id(schema: &Schema, layout: usize, rows: &mut Records, ids: &[Records; 2]) -> bool {
    let (layout, rows, mut found) = (schema.layout(layout), rows.flat_mut(), false);
    let [old, new] = ids.each_ref().map(|id| id.flat().words);
    for (at, leaf) in (0..rows.words.len()).zip(layout.leaves.iter().cycle()) {
        if leaf.kind == LeafKind::Entity && rows.words[at..].starts_with(old) {
            rows.words[at..][..new.len()].copy_from_slice(new);
            found = true;
        }
    }
    for (list, &layout) in rows.lists.iter_mut().zip(layout.lists.iter().cycle()) {
        let mut items = list.items().clone();
        if replace_id(schema, layout, &mut items, ids) {
            (*list, found) = (List::new(items), true);
        }
    }
    found
}

/// Hands an entity's predicted fields to the client, or back to the server.
pub(super) fn set_stepping(world: &mut World, replica: Replica, stepping: bool) {
    extend::set_predicted(world, replica.id, stepping);
    with_replicas(world, |replicas, world| {
        let catalog = Arc::clone(&replicas.catalog);
        if let Some(block) = replicas.block_mut(replica.block) {
            block.shown.set_predicted(replica.row.into(), stepping);
            let values =
                block.shown.values(&catalog.classes[replica.block.0 as usize], replica.row.into());
            extend::restore(world, replica.id, values, &[]);
        }
    });
}

/// Remembers each of the client's own ticks, the first time and in a replay.
#[derive(Debug)]
pub(super) struct Recorder {
    pub(super) replaying: bool,
}

impl Driver for Recorder {
    fn before_tick(&mut self, world: &mut World) {
        Session::of(world).spawn_counts.clear();
        Predictions::of(world).open_tick = Some(world.tick());
    }

    fn after_tick(&mut self, world: &mut World) {
        let (tick, session) = (world.tick(), Session::of(world));
        if !self.replaying {
            let inputs = session.inputs.by_entity.values_mut();
            inputs.for_each(|controls| controls.latch(tick, session.view, MOST_SAMPLES));
        }
        world.with_resource(|predictions: &mut Predictions, world| {
            predictions.open_tick = None;
            if self.replaying {
                predictions.keep_orphans(world, tick);
            }
            for (&id, tracked) in &mut predictions.entities {
                if !matches!(tracked.stage, Stage::Stepping | Stage::Reborn) {
                    continue;
                }
                let Some(class) = extend::class_of(world, id) else {
                    tracked.stage = Stage::Destroyed(tick);
                    continue;
                };
                // Starting from the last snapshot shares the lists that have not changed.
                let last = tracked.history.back().map(|snapshot| snapshot.values.clone());
                let values = last.unwrap_or_else(|| Records::new(class.schema.root().shape(), 1));
                tracked.history.pop_back_if(|snapshot| snapshot.tick == tick);
                tracked.history.push_back(Snapshot::take(world, id, tick, values));
                tracked.history.drain(..tracked.history.len().saturating_sub(MOST_SAMPLES));
                if std::mem::replace(&mut tracked.stage, Stage::Stepping) == Stage::Reborn {
                    extend::set_predicted(world, id, true);
                }
            }
        });
    }
}

/// The client's half of [`NetCtx::spawn_predicted`](crate::NetCtx::spawn_predicted).
#[track_caller]
pub(crate) fn spawn_predicted<T: ?Sized + 'static, U: Entity>(
    ctx: &mut Ctx<'_, T>,
    key: SpawnKey,
    init: impl FnOnce(&mut U),
) -> EntityRef<U> {
    let (tick, catalog) = (ctx.tick(), Arc::clone(&Session::of(ctx).catalog));
    let Some(class) = extend::class_id::<U>(ctx).map(|class| class.index()) else {
        return ctx.spawn(init);
    };
    let shape = catalog.classes[class].info.schema.root().shape();
    let predictions = Predictions::of(ctx);
    let spawner = predictions.entities.get(&key.spawner);
    if predictions.open_tick != Some(tick)
        || !spawner.is_some_and(|spawner| spawner.stage == Stage::Stepping)
    {
        return EntityRef::dangling();
    }
    if let Some(id) = predictions.find_spawn(class, (tick, key)) {
        let initial = extend::construct::<U>(ctx, id).map(|mut entity| {
            init(&mut entity);
            extend::values_of(&entity, shape)
        });
        ctx.with_resource(|predictions: &mut Predictions, ctx| {
            respawn(ctx, &catalog.classes[class], id, predictions.entities.get_mut(&id)?, initial?)
        });
        return EntityRef::from_id(id);
    }

    let mut made = [Records::default(), Records::default()];
    let options = extend::before_constructed(SpawnOptions::new(), |ctx| {
        let me = ctx.me().id();
        extend::set_predicted(ctx, me, true);
        let session = Session::of(ctx);
        session.owners.extend(session.local_client.map(|client| (me, client)));
    });
    let entity = extend::spawn_predicted(ctx, options, |entity: &mut U| {
        made[0] = extend::values_of(entity, shape);
        init(entity);
        made[1] = extend::values_of(entity, shape);
    });
    if ctx.is_alive(any(entity.id())) {
        let [defaults, initial] = made;
        let birth = Some(Birth { tick, key, defaults, initial });
        Predictions::of(ctx)
            .entities
            .insert(entity.id(), Tracked { birth, ..Tracked::new(class, Stage::Stepping) });
    }
    entity
}

/// Takes a spawn back to the end of its first tick, but for the fields that `init` now sets otherwise.
fn respawn(
    scope: &mut impl Scope,
    class: &Class,
    id: EntityId,
    tracked: &mut Tracked,
    initial: Records,
) -> Option<()> {
    if tracked.stage != Stage::Unborn {
        return None;
    }
    tracked.rebirth(scope, id);
    let (birth, mut values) = (tracked.birth.as_mut()?, initial.clone());
    extend::capture(scope, id, values.row_mut(0), &[]);
    for field in &class.info.fields {
        if field.of(initial.row(0)) != field.of(birth.initial.row(0)) {
            copy_field(field, initial.row(0), &mut values.row_mut(0));
        }
    }
    extend::restore(scope, id, values.row(0), &[]);
    birth.initial = initial;
    Some(())
}
