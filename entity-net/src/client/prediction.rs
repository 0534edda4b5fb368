//! The entities that a client steps ahead of the server, and what it predicted for each tick.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use entity_core::extend::{self, Batch, Driver, LeafKind, Records, RollbackFields};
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
}

/// What it takes to construct a confirmed spawn again.
#[derive(Clone, Debug)]
pub(super) struct Revival {
    pub(super) replica: Replica,
    pub(super) parent: Option<EntityId>,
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
}

/// It is a resource of the world, so that hooks can spawn.
#[derive(Debug, Default)]
pub(super) struct Predictions {
    pub(super) entities: BTreeMap<EntityId, Tracked>,
    /// Whether one of the client's own ticks is running, and not one of the server's being applied.
    stepping: bool,
}

impl Predictions {
    pub(super) fn of(scope: &mut impl Scope) -> &mut Self {
        scope.resource_mut().expect("a client's world keeps its predictions")
    }

    fn find_spawn(&self, class: usize, (tick, key): (u64, SpawnKey)) -> Option<EntityId> {
        let born_so = |birth: &Birth| (birth.tick, birth.key) == (tick, key);
        let mut unconfirmed = self.entities.iter().rev().take_while(|(id, _)| id.is_clients());
        unconfirmed
            .find(|(_, it)| it.class == class && it.birth.as_ref().is_some_and(born_so))
            .map(|(&id, _)| id)
    }

    /// Starts to predict one of the server's entities, or stops and gives it the server's values.
    pub(super) fn set_owned(world: &mut World, replica: Replica, owned: bool) {
        let (entities, class) = (&mut Self::of(world).entities, replica.block.0 as usize);
        if owned {
            entities.entry(replica.id).or_insert_with(|| Tracked::new(class, Stage::Waiting));
        } else if entities.remove(&replica.id).is_some() {
            set_stepping(world, replica, false);
        }
    }

    /// Makes the predicted spawn that the server's `replica` confirms into that entity, and gives
    /// its constructor's values. `None` if the client made no such spawn.
    pub(super) fn confirm(
        batch: &mut Batch<'_>,
        birth: (u64, SpawnKey),
        replica: Replica,
        (parent, tag): (Option<EntityId>, &Option<Tag>),
    ) -> Option<Records> {
        let this = Self::of(batch.world());
        let local = this.find_spawn(replica.block.0 as usize, birth)?;
        let mut tracked = this.entities.remove(&local)?;
        let defaults = tracked.birth.take()?.defaults;
        tracked.revival = Some(Revival { replica, parent, tag: tag.clone() });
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
        let [old_words, new_words] = [old, new].map(|id| Records::of(&id));
        for (&id, tracked) in &mut self.entities {
            if let Some(birth) = tracked.birth.as_mut().filter(|birth| birth.key.spawner == old) {
                birth.key.spawner = new;
            }
            let root = catalog.classes[tracked.class].info.schema.root();
            for at in (0..root.leaves.len()).filter(|&at| root.leaves[at].kind == LeafKind::Entity)
            {
                let replace = |values: &mut Records| {
                    let words = &mut values.flat_mut().words[at..at + 2];
                    let found = words == old_words.flat().words;
                    found.then(|| words.copy_from_slice(new_words.flat().words)).is_some()
                };
                tracked.history.iter_mut().for_each(|snapshot| _ = replace(&mut snapshot.values));
                let mut now = Records::new(root.shape(), 1);
                if extend::capture(world, id, now.row_mut(0), &[]).is_some() && replace(&mut now) {
                    extend::restore(world, id, now.row(0), &[]);
                }
            }
        }
    }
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
        Predictions::of(world).stepping = true;
    }

    fn after_tick(&mut self, world: &mut World) {
        let (tick, session) = (world.tick(), Session::of(world));
        if !self.replaying {
            let inputs = session.inputs.by_entity.values_mut();
            inputs.for_each(|controls| controls.latch(tick, session.view, MOST_SAMPLES));
        }
        world.with_resource(|predictions: &mut Predictions, world| {
            predictions.stepping = false;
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
    if !predictions.stepping || !spawner.is_some_and(|spawner| spawner.stage == Stage::Stepping) {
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
    let birth = tracked.birth.as_mut().filter(|_| tracked.stage == Stage::Unborn)?;
    let first = tracked.history.pop_front();
    let mut values = first.as_ref().map_or(&initial, |first| &first.values).clone();
    for field in &class.info.fields {
        if field.of(initial.row(0)) != field.of(birth.initial.row(0)) {
            copy_field(field, initial.row(0), &mut values.row_mut(0));
        }
    }
    extend::restore(scope, id, values.row(0), &[]);
    first.inspect(|first| extend::restore_rollback(scope, id, &first.plain));
    (birth.initial, tracked.stage) = (initial, Stage::Reborn);
    Some(())
}
