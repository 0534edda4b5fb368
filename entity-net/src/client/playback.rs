//! Applies the server's ticks to the world: each one's values, then its events, then its hooks.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use entity_core::extend::{self, Batch, RpcTarget};
use entity_core::{DestroyReason, EntityId, Scope, SpawnOptions, Tag, World};

use super::inbox::Events;
use super::prediction::{Predictions, Revival};
use super::replicas::{Replica, Replicas};
use super::shown::Scratch;
use crate::bit_set::BitSet;
use crate::catalog::{Catalog, copy_field};
use crate::game::{Session, any};
use crate::wire::{Allowance, Appearance, BitReader, Decoded, Event, EventCoder, Malformed};
use crate::{ClientId, OwnerChanged};

const UNKNOWN: Malformed = Malformed("an event is for an entity that is not here");

/// Lends the [`Replicas`] with the world. No hook may run meanwhile, since it might sample them.
pub(super) fn with_replicas<R>(
    world: &mut World,
    borrower: impl FnOnce(&mut Replicas, &mut World) -> R,
) -> R {
    world.with_resource(borrower).expect("a client's world keeps its replicas")
}

pub(super) fn replicas_of(world: &mut World) -> &mut Replicas {
    world.resource_mut().expect("a client's world keeps its replicas")
}

#[derive(Debug)]
pub(super) struct Playback {
    catalog: Arc<Catalog>,
    allowance: Allowance,
    /// Each entity's parent on the server, which may be out of view or destroyed by the client.
    parents: BTreeMap<EntityId, EntityId>,
    /// The same pairs, parent first. No child is `None`, which sorts first and so starts a range.
    children: BTreeSet<(EntityId, Option<EntityId>)>,
    /// The entities that have come into view in this batch, with their families as they were.
    arrivals: BitSet,
    /// The predicted spawns that this batch has confirmed. Their families and tags stay as predicted
    /// until its end, since the events that set them on the server may follow.
    confirmed: Vec<EntityId>,
    /// How many of the first batch's events have begun. After a hook's panic, the rest follow.
    begun: u64,
    /// The entity that is coming or going, until [`tidy`](Self::tidy) is done with it.
    untidy: Option<EntityId>,
    written: Vec<EntityId>,
    scratch: Scratch,
}

impl Playback {
    pub(super) fn new(catalog: Arc<Catalog>, allowance: Allowance) -> Self {
        Self {
            catalog,
            allowance,
            parents: BTreeMap::new(),
            children: BTreeSet::new(),
            arrivals: BitSet::default(),
            confirmed: Vec::new(),
            begun: 0,
            untidy: None,
            written: Vec::new(),
            scratch: Scratch::default(),
        }
    }

    /// Applies all that has arrived of the ticks up to `through`, oldest first.
    pub(super) fn play(
        &mut self,
        world: &mut World,
        events: &mut VecDeque<Events>,
        through: u64,
    ) -> Decoded<()> {
        loop {
            let values = replicas_of(world).due.peek().map(|&Reverse((tick, _))| tick);
            let next = values.into_iter().chain(events.front().map(|events| events.tick)).min();
            let Some(tick) = next.filter(|&tick| tick <= through) else { break };
            self.reach(world, tick);
            let mut batch = Batch::begin(world, tick);
            self.apply_values(batch.world(), tick)?;
            // A paused server has several batches for one tick, and one may undo another.
            if let Some(first) = events.front().filter(|events| events.tick <= tick) {
                self.apply_events(&mut batch, first)?;
                replicas_of(batch.world()).bytes -= first.bytes();
                events.pop_front();
            }
            batch.finish();
        }
        self.reach(world, through);
        Ok(())
    }

    /// Makes `tick` the applied one if it is newer, which undoes the client's own writes.
    fn reach(&mut self, world: &mut World, tick: u64) {
        let applied = &mut Session::of(world).applied;
        if *applied >= Some(tick) {
            return;
        }
        *applied = Some(tick);
        extend::changed(world, |_, id, _| self.written.push(id));
        with_replicas(world, |replicas, world| {
            for (replica, block) in self.written.drain(..).filter_map(|id| replicas.find(id)) {
                let class = &self.catalog.classes[replica.block.0 as usize];
                block.shown.revert(world, class, replica.row.into(), &mut self.scratch);
            }
        });
    }

    fn apply_values(&mut self, world: &mut World, tick: u64) -> Decoded<()> {
        with_replicas(world, |replicas, world| {
            while let Some(&Reverse((_, key))) = replicas.due.peek().filter(|due| due.0.0 <= tick) {
                replicas.due.pop();
                let Some(block) = replicas.block_mut(key) else { continue };
                for frame in block.timeline.at(tick) {
                    let class = &self.catalog.classes[key.0 as usize];
                    block.shown.apply(world, class, (frame, u64::MAX), &mut self.scratch)?;
                }
            }
            Ok(())
        })
    }

    fn apply_events(&mut self, batch: &mut Batch<'_>, events: &Events) -> Decoded<()> {
        let (mut input, mut coder) = (BitReader::new(&events.coded), EventCoder::default());
        (0..self.begun).try_for_each(|_| coder.read(&mut input).map(drop))?;
        self.tidy(batch);
        while self.begun < events.count {
            self.begun += 1;
            self.apply_event(batch, events.tick, coder.read(&mut input)?)?;
            self.tidy(batch);
        }
        while let Some(id) = self.confirmed.pop() {
            if let Some(tag) = Predictions::tag_of(batch.world(), id).cloned() {
                batch.set_tag(id, tag);
            }
            let parent = self.note_parent(batch.world(), id, self.parents.get(&id).copied());
            batch.set_parent(id, parent, true);
        }
        (self.begun, self.arrivals) = (0, BitSet::default());
        Ok(())
    }

    /// Links the children that were waiting for an entity that has come, or forgets one that has gone.
    fn tidy(&mut self, batch: &mut Batch<'_>) {
        let Some(id) = self.untidy else { return };
        if batch.world().is_alive(any(id)) {
            let pairs = self.children.range((id, None)..).take_while(|pair| pair.0 == id);
            for child in pairs.filter_map(|pair| pair.1) {
                batch.set_parent(child, Some(id), !self.came_together(id, child));
            }
        } else {
            Session::of(batch.world()).forget(id);
        }
        self.untidy = None;
    }

    fn came_together(&self, parent: EntityId, child: EntityId) -> bool {
        self.arrivals.contains(parent.index()) && self.arrivals.contains(child.index())
    }

    fn apply_event(
        &mut self,
        batch: &mut Batch<'_>,
        tick: u64,
        (index, event): (u32, Event<'_>),
    ) -> Decoded<()> {
        if let Event::Appear(appearance) = event {
            return self.appear(batch, tick, index, appearance);
        }
        let replica = replicas_of(batch.world()).at(index).ok_or(UNKNOWN)?;
        match event {
            Event::Appear(_) => {}
            Event::Destroy(reason) => self.destroy(batch.world(), replica, reason),
            Event::Rpc { method, arguments } => {
                self.call(batch.world(), replica, method as usize, arguments)?
            }
            Event::Parent(parent) => {
                let parent = self.note_parent(batch.world(), replica.id, parent);
                batch.set_parent(replica.id, parent, true);
            }
            Event::Tag(tag) => {
                let tag = tag.map(Tag::from);
                if let Some(kept) = Predictions::tag_of(batch.world(), replica.id) {
                    kept.clone_from(&tag);
                }
                batch.set_tag(replica.id, tag);
            }
            Event::Owner(new) => {
                let old = self.set_owner(batch.world(), replica, new);
                batch.world().emit(any(replica.id), OwnerChanged { old, new });
            }
        }
        Ok(())
    }

    fn appear(
        &mut self,
        batch: &mut Batch<'_>,
        tick: u64,
        index: u32,
        appearance: Appearance<'_>,
    ) -> Decoded<()> {
        let Appearance { version, class, seat, newborn, parent, tag, owner, key } = appearance;
        let id = EntityId::new(index, version).ok_or(UNKNOWN)?;
        let replica = replicas_of(batch.world()).seat(id, class, seat)?;
        let tag = tag.map(Tag::from);
        let predicted = key.and_then(|key| Predictions::confirm(batch, (tick, key), replica, &tag));
        let parent = self.note_parent(batch.world(), id, parent);
        if owner.is_some() {
            self.set_owner(batch.world(), replica, owner);
        }
        if let Some(defaults) = predicted {
            self.confirmed.push(id);
            return self.first_values(batch.world(), tick, replica, Some(defaults.row(0)));
        }

        self.arrivals.set(index, !newborn);
        self.untidy = Some(id);
        let family_hooks = !parent.is_some_and(|parent| self.came_together(parent, id));
        self.construct(batch, tick, replica, (parent, tag), family_hooks)
    }

    fn construct(
        &mut self,
        batch: &mut Batch<'_>,
        tick: u64,
        replica: Replica,
        (parent, tag): (Option<EntityId>, Option<Tag>),
        family_hooks: bool,
    ) -> Decoded<()> {
        let options = parent.into_iter().map(any).fold(SpawnOptions::new(), SpawnOptions::parent);
        let options = tag.into_iter().fold(options, SpawnOptions::tag);
        let (class, mut outcome) = (self.catalog.classes[replica.block.0 as usize].info.id, Ok(()));
        let spawned = batch.spawn(class, replica.id, options, family_hooks, |world| {
            outcome = self.first_values(world, tick, replica, None);
            outcome.is_ok()
        });
        outcome.and(
            spawned.then_some(()).ok_or(Malformed("an entity appears under an id that is in use")),
        )
    }

    /// Gives a new entity its values. Its defaults are what it holds now, unless they are given.
    fn first_values(
        &mut self,
        world: &mut World,
        tick: u64,
        replica: Replica,
        defaults: Option<extend::Row<'_>>,
    ) -> Decoded<()> {
        let (class, row) =
            (&self.catalog.classes[replica.block.0 as usize], usize::from(replica.row));
        with_replicas(world, |replicas, world| {
            let block = replicas.block_mut(replica.block).ok_or(UNKNOWN)?;
            if class.hides {
                let mut kept = block.shown.defaults_mut(row);
                match defaults {
                    Some(defaults) => class
                        .info
                        .fields
                        .iter()
                        .for_each(|field| copy_field(field, defaults, &mut kept)),
                    None => _ = extend::capture(world, replica.id, kept, &[]),
                }
            }
            let frame = block
                .timeline
                .latest(tick, row)
                .ok_or(Malformed("an entity appears without values"))?;
            block.shown.apply(world, class, (frame, 1 << row), &mut self.scratch)
        })
    }

    /// Constructs again a predicted spawn that the client destroyed, and the server did not.
    pub(super) fn revive(&mut self, world: &mut World, tick: u64, revival: Revival) -> Decoded<()> {
        let Revival { replica, tag } = revival;
        if let Some(block) = replicas_of(world).block_mut(replica.block) {
            block.shown.vacate(replica.row.into());
            block.shown.occupy(replica.row.into(), replica.id);
        }
        let mut batch = Batch::begin(world, tick);
        let parent = self.parents.get(&replica.id).copied();
        let parent = self.note_parent(batch.world(), replica.id, parent);
        self.untidy = Some(replica.id);
        self.construct(&mut batch, tick, replica, (parent, tag), true)?;
        self.tidy(&mut batch);
        batch.finish();
        Ok(())
    }

    /// Remembers an entity's parent, to link the two whenever that comes. Gives it if it is here.
    fn note_parent(
        &mut self,
        world: &World,
        child: EntityId,
        parent: Option<EntityId>,
    ) -> Option<EntityId> {
        if let Some(old) = self.parents.remove(&child) {
            self.children.remove(&(old, Some(child)));
        }
        let parent = parent.filter(|parent| !parent.made_by_client())?;
        self.parents.insert(child, parent);
        self.children.insert((parent, Some(child)));
        world.is_alive(any(parent)).then_some(parent)
    }

    /// Gives the old owner.
    fn set_owner(
        &mut self,
        world: &mut World,
        replica: Replica,
        owner: Option<ClientId>,
    ) -> Option<ClientId> {
        let session = Session::of(world);
        let is_mine = owner.is_some() && owner == session.local_client;
        let old = match owner {
            Some(owner) => session.owners.insert(replica.id, owner),
            None => session.owners.remove(&replica.id),
        };
        if !is_mine {
            session.inputs.forget(replica.id);
        }
        if self.catalog.classes[replica.block.0 as usize].info.predicted {
            Predictions::set_owned(world, replica, is_mine);
        }
        old
    }

    fn destroy(&mut self, world: &mut World, replica: Replica, reason: DestroyReason) {
        let id = replica.id;
        if self.catalog.classes[replica.block.0 as usize].info.predicted {
            // Its `on_destroy` sees the server's last values, not the predicted ones.
            Predictions::set_owned(world, replica, false);
            // If it comes into view again it is constructed then, and must not be revived as well.
            Predictions::of(world).entities.remove(&id);
        }
        self.note_parent(world, id, None);
        replicas_of(world).unseat(replica);
        self.untidy = Some(id);
        extend::destroy(world, id, reason);
    }

    fn call(
        &self,
        world: &mut World,
        replica: Replica,
        method: usize,
        arguments: &[u8],
    ) -> Decoded<()> {
        const BAD: Malformed =
            Malformed("an RPC is unknown, or its arguments are not of their types");
        let class = &self.catalog.classes[replica.block.0 as usize];
        class.info.rpcs.get(method).filter(|rpc| rpc.target != RpcTarget::Server).ok_or(BAD)?;
        let arguments = class.rpcs[method].decode(arguments, self.allowance)?;
        extend::call_rpc(world, replica.id, method, arguments.row(0)).then_some(()).ok_or(BAD)
    }
}
