//! Passes owners down from parents to their children, once a tick.

use entity_core::{EntityId, Scope, World};

use super::changes::TickChanges;
use super::entities::EntityTable;
use crate::bit_set::BitSet;
use crate::session::{Owners, untyped};

/// Brings the records' owners up to date with those that the game has set.
pub(super) struct Inheritance<'a> {
    pub(super) entities: &'a mut EntityTable,
    pub(super) changes: &'a mut TickChanges,
    pub(super) owners: &'a Owners,
}

impl Inheritance<'_> {
    /// Settles the entities whose owner or groups were set, those that were re-parented, and their
    /// descendants.
    pub(super) fn settle_all(&mut self, world: &World, access_changes: &[EntityId]) {
        let mut stack = Vec::new();
        for record in access_changes.iter().filter_map(|&id| self.entities.get(id)) {
            self.changes.note_old_owner(record.id.index(), record.owner);
            stack.push(record.id.index());
        }
        stack.extend(self.changes.old_parents().keys());
        if stack.is_empty() {
            return;
        }
        while let Some(index) = stack.pop() {
            if let Some(id) = self.settle(index) {
                stack.extend(world.children(untyped(id)).map(|child| child.id().index()));
            }
        }
        self.settle_the_dead();
    }

    /// The world no longer lists the dead under their parents, so each line is walked upwards, and
    /// then settled from the top.
    fn settle_the_dead(&mut self) {
        let mut seen = BitSet::default();
        let mut line = Vec::new();
        for at in 0..self.changes.dead().len() {
            let mut next = self.entities.at(self.changes.dead()[at]);
            while let Some(record) = next
                && record.is_dead
                && seen.set(record.id.index(), true)
            {
                line.push(record.id.index());
                next = self.entities.parent_of(record);
            }
            while let Some(index) = line.pop() {
                self.settle(index);
            }
        }
    }

    /// Gives an entity its own owner or else its parent's, and gives its id if that is a change.
    fn settle(&mut self, index: u32) -> Option<EntityId> {
        let record = *self.entities.at(index)?;
        let inherited = || {
            let parent = self.entities.parent_of(&record)?;
            parent.owner.filter(|_| self.owners.inherits(record.id, parent.id))
        };
        let owner = self.owners.direct(record.id).or_else(inherited);
        if owner == record.owner {
            return None;
        }
        self.entities.set_owner(index, owner);
        self.changes.note_old_owner(index, record.owner);
        Some(record.id)
    }
}
