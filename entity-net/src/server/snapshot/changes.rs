//! What one tick did, in the order that clients are told.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use entity_core::extend::RpcTarget;
use entity_core::{ClassId, DestroyReason, EntityId, Tag};

use super::entities::{EntityRecord, EntityTable};
use super::history::Seat;
use crate::peer::ClientId;
use crate::session::OutgoingRpc;
use crate::wire::SpawnKey;

/// One thing that happened to an entity, before it is decided which clients hear of it.
#[derive(Debug)]
pub(crate) enum WorldEvent {
    Spawn { parent: Option<EntityId>, tag: Option<Tag>, key: Option<SpawnKey> },
    Destroy(DestroyReason),
    Parent(Option<EntityId>),
    Tag(Option<Tag>),
    Rpc(OutgoingRpc),
}

/// What one tick did, apart from changing values. Entities are named by index.
#[derive(Debug, Default)]
pub(crate) struct TickChanges {
    /// The serial of the first entity that it spawned.
    first_serial: u64,
    events: Vec<(u32, WorldEvent)>,
    /// What [`push_destroy`](Self::push_destroy) has moved behind a destroy, in order.
    held_back: VecDeque<(u32, WorldEvent)>,
    old_parents: BTreeMap<u32, Option<EntityId>>,
    old_owners: BTreeMap<u32, Option<ClientId>>,
    dead: Vec<u32>,
    /// The owners that get other events than the rest: an RPC, or the key of a predicted spawn.
    singled_out: BTreeSet<ClientId>,
    maybe_moved: Vec<(ClassId, EntityId)>,
    amended: Vec<Seat>,
}

impl TickChanges {
    pub(crate) fn events(&self) -> &[(u32, WorldEvent)] {
        &self.events
    }

    /// Whether this tick spawned the entity.
    #[inline]
    pub(crate) fn spawned(&self, record: &EntityRecord) -> bool {
        record.serial >= self.first_serial
    }

    /// The parent that each re-parented entity had when the tick began.
    pub(crate) fn old_parents(&self) -> &BTreeMap<u32, Option<EntityId>> {
        &self.old_parents
    }

    /// The owner that each entity had when the tick began, if its owner or groups have been set.
    pub(crate) fn old_owners(&self) -> &BTreeMap<u32, Option<ClientId>> {
        &self.old_owners
    }

    /// The entities that it destroyed.
    pub(crate) fn dead(&self) -> &[u32] {
        &self.dead
    }

    /// The entities with a position that are new or have handed out `&mut`, class by class.
    pub(crate) fn maybe_moved(&self) -> &[(ClassId, EntityId)] {
        &self.maybe_moved
    }

    /// If the tick had been taken in before, the seats whose values have changed since.
    pub(crate) fn amended(&self) -> &[Seat] {
        &self.amended
    }

    /// Whether this client, if it sees everything, gets the same events as any other such client.
    pub(crate) fn is_common_for(&self, client: ClientId) -> bool {
        self.old_owners.is_empty() && !self.singled_out.contains(&client)
    }

    /// Starts on the next tick, whose first spawn will have this serial.
    pub(super) fn restart(&mut self, first_serial: u64) {
        self.first_serial = first_serial;
        // A level's worth of spawns should not set the size for good.
        let keep = (self.events.len() * 4).max(4096);
        self.events.clear();
        self.events.shrink_to(keep);
        self.old_parents.clear();
        self.old_owners.clear();
        self.dead.clear();
        self.singled_out.clear();
        self.maybe_moved.clear();
        self.amended.clear();
    }

    #[inline]
    pub(super) fn push(&mut self, index: u32, event: WorldEvent) {
        self.release_held_back();
        self.events.push((index, event));
    }

    /// Adds a destroy, ahead of the latest events of the entities that were not yet constructed.
    ///
    /// A hook that destroys one entity and then spawns another has the spawn first in the journal,
    /// but `on_destroy` runs before `on_constructed`. This gives clients the same order. The
    /// entities from the serial `unconstructed` on were still waiting for `on_constructed`.
    pub(super) fn push_destroy(
        &mut self,
        index: u32,
        reason: DestroyReason,
        unconstructed: u64,
        entities: &EntityTable,
    ) {
        let serial = |index: u32| entities.at(index).map_or(0, |record| record.serial);
        let unconstructed = unconstructed.max(self.first_serial);
        let was_waiting = |index: u32| serial(index) >= unconstructed;
        while let Some(event) = self.held_back.pop_front_if(|(index, _)| !was_waiting(*index)) {
            self.events.push(event);
        }
        // Only a run in creation order moves, so that those that still wait are always its end.
        while let Some(event) = self.events.pop_if(|&mut (last, _)| {
            was_waiting(last)
                && self.held_back.front().is_none_or(|&(next, _)| serial(last) <= serial(next))
        }) {
            self.held_back.push_front(event);
        }
        self.events.push((index, WorldEvent::Destroy(reason)));
        self.dead.push(index);
    }

    /// Keeps the first that it is told of in a tick.
    pub(super) fn note_old_parent(&mut self, index: u32, parent: Option<EntityId>) {
        self.old_parents.entry(index).or_insert(parent);
    }

    /// Keeps the first that it is told of in a tick.
    pub(super) fn note_old_owner(&mut self, index: u32, owner: Option<ClientId>) {
        self.old_owners.entry(index).or_insert(owner);
    }

    #[inline]
    pub(super) fn note_maybe_moved(&mut self, class: ClassId, id: EntityId) {
        self.maybe_moved.push((class, id));
    }

    pub(super) fn note_amended(&mut self, seat: Seat) {
        self.amended.push(seat);
    }

    /// Called when every event is in, and every owner is settled.
    pub(super) fn finish(&mut self, entities: &EntityTable) {
        self.release_held_back();
        for (index, event) in &self.events {
            let owner = match event {
                WorldEvent::Rpc(rpc) if rpc.target != RpcTarget::All => rpc.owner,
                WorldEvent::Spawn { key: Some(_), .. } => {
                    entities.at(*index).and_then(|record| record.owner)
                }
                _ => None,
            };
            self.singled_out.extend(owner);
        }
    }

    #[inline]
    fn release_held_back(&mut self) {
        if !self.held_back.is_empty() {
            self.events.extend(std::mem::take(&mut self.held_back));
        }
    }
}
