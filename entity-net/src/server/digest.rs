//! What one tick did, in the order that clients are told.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use entity_core::{ClassId, DestroyReason, EntityId, Tag};

use super::mirror::Node;
use crate::ClientId;
use crate::game::OutgoingRpc;
use crate::wire::SpawnKey;

/// One thing that happened to the entity at some index.
#[derive(Debug)]
pub(super) enum Happening {
    Spawn { parent: Option<EntityId>, tag: Option<Tag>, key: Option<SpawnKey> },
    Destroy(DestroyReason),
    Parent(Option<EntityId>),
    Tag(Option<Tag>),
    Rpc(OutgoingRpc),
}

/// What one tick did. Entities are named by index.
#[derive(Debug, Default)]
pub(super) struct Digest {
    /// The serial of the first entity that it spawned.
    first_serial: u64,
    pub(super) happenings: Vec<(u32, Happening)>,
    /// What [`push_destroy`](Self::push_destroy) has moved behind a destroy, in order.
    held_back: VecDeque<(u32, Happening)>,
    /// The parent that each moved entity had when the tick began.
    pub(super) first_parents: BTreeMap<u32, Option<EntityId>>,
    /// The owner that each entity had when the tick began, if its owner or groups have been set.
    pub(super) first_owners: BTreeMap<u32, Option<ClientId>>,
    pub(super) dead: Vec<u32>,
    /// The owners that get other events than the rest: an RPC, or the key of a predicted spawn.
    pub(super) singled_out: BTreeSet<ClientId>,
    /// The entities with a position that are new or have handed out `&mut`, class by class.
    pub(super) touched: Vec<(ClassId, EntityId)>,
}

impl Digest {
    #[inline]
    pub(super) fn spawned(&self, node: &Node) -> bool {
        node.serial >= self.first_serial
    }

    /// Starts on the next tick, whose first spawn will have this serial.
    pub(super) fn begin(&mut self, first_serial: u64) {
        self.first_serial = first_serial;
        // A level's worth of spawns should not set the size for good.
        let keep = (self.happenings.len() * 4).max(4096);
        self.happenings.clear();
        self.happenings.shrink_to(keep);
        self.singled_out.clear();
        self.first_parents.clear();
        self.first_owners.clear();
        self.touched.clear();
    }

    #[inline]
    pub(super) fn push(&mut self, index: u32, happening: Happening) {
        self.release_held_back();
        self.happenings.push((index, happening));
    }

    /// A hook that destroys one entity and then spawns another has the spawn first in the journal,
    /// but `on_destroy` runs first. So that it does on clients too, the destroy goes ahead of the
    /// latest happenings of the entities that were still new, whose serials start at `new_from`.
    pub(super) fn push_destroy(
        &mut self,
        index: u32,
        reason: DestroyReason,
        new_from: u64,
        serial: impl Fn(u32) -> u64,
    ) {
        let new_from = new_from.max(self.first_serial);
        let is_new = |index| serial(index) >= new_from;
        let first_new = self.held_back.iter().position(|&(index, _)| is_new(index));
        self.happenings.extend(self.held_back.drain(..first_new.unwrap_or(self.held_back.len())));
        // Only a run in creation order moves, so that those that are still new are always its end.
        while let Some(&(last, _)) = self.happenings.last()
            && is_new(last)
            && self.held_back.front().is_none_or(|&(next, _)| serial(last) <= serial(next))
        {
            self.held_back.push_front(self.happenings.remove(self.happenings.len() - 1));
        }
        self.happenings.push((index, Happening::Destroy(reason)));
    }

    #[inline]
    pub(super) fn release_held_back(&mut self) {
        if !self.held_back.is_empty() {
            self.happenings.extend(std::mem::take(&mut self.held_back));
        }
    }
}
