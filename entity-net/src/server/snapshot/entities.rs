//! What the server knows of each entity besides its values.

use std::collections::{BTreeMap, BTreeSet};

use entity_core::{EntityId, Tag};

use super::history::Seat;
use crate::peer::ClientId;

/// One entity, from its spawn until its id is freed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EntityRecord {
    pub(crate) id: EntityId,
    pub(super) class: u16,
    /// `None` for a local class.
    pub(crate) seat: Option<Seat>,
    pub(crate) is_dead: bool,
    /// Its place in creation order.
    pub(crate) serial: u64,
    pub(crate) spawn_tick: u64,
    pub(crate) parent: Option<EntityId>,
    /// Its own owner, or the one that it inherits.
    pub(crate) owner: Option<ClientId>,
}

impl EntityRecord {
    #[inline]
    pub(crate) fn class(&self) -> usize {
        usize::from(self.class)
    }
}

/// The little of a record that the loop over all that moved needs. Kept apart, it misses the cache less.
#[derive(Clone, Copy, Debug)]
pub(super) struct Seating {
    pub(super) seat: Seat,
    /// Whether this tick spawned the entity.
    pub(super) is_new: bool,
}

/// The records, by the index of their ids.
#[derive(Debug, Default)]
pub(crate) struct EntityTable {
    records: Vec<Option<EntityRecord>>,
    seatings: Vec<Option<Seating>>,
    /// The indices of each parent and child, for the threads that cannot ask the world.
    family: BTreeSet<(u32, u32)>,
    tags: BTreeMap<u32, Tag>,
    next_serial: u64,
}

impl EntityTable {
    #[inline]
    pub(crate) fn get(&self, id: EntityId) -> Option<&EntityRecord> {
        self.at(id.index()).filter(|record| record.id == id)
    }

    #[inline]
    pub(crate) fn at(&self, index: u32) -> Option<&EntityRecord> {
        self.records.get(index as usize)?.as_ref()
    }

    /// A synced entity's record, with its seat.
    #[inline]
    pub(crate) fn seated_at(&self, index: u32) -> Option<(&EntityRecord, Seat)> {
        let record = self.at(index)?;
        Some((record, record.seat?))
    }

    pub(crate) fn parent_of(&self, record: &EntityRecord) -> Option<&EntityRecord> {
        self.get(record.parent?)
    }

    /// The indices of the entities whose parent is or was at `index`.
    pub(crate) fn children_at(&self, index: u32) -> impl Iterator<Item = u32> {
        self.family.range((index, 0)..=(index, u32::MAX)).map(|&(_, child)| child)
    }

    pub(crate) fn tag_at(&self, index: u32) -> Option<&Tag> {
        self.tags.get(&index)
    }

    /// One past the highest index that has been used.
    pub(crate) fn index_count(&self) -> u32 {
        self.records.len() as u32
    }

    /// The serial that the next record must have.
    pub(super) fn next_serial(&self) -> u64 {
        self.next_serial
    }

    pub(super) fn insert(&mut self, record: EntityRecord) {
        let index = record.id.index() as usize;
        if self.records.len() <= index {
            self.records.resize(index + 1, None);
            self.seatings.resize(index + 1, None);
        }
        self.family.extend(record.parent.map(|parent| (parent.index(), record.id.index())));
        self.records[index] = Some(record);
        self.seatings[index] = record.seat.map(|seat| Seating { seat, is_new: true });
        self.next_serial = record.serial + 1;
    }

    pub(super) fn remove(&mut self, index: u32) -> Option<EntityRecord> {
        let record = self.records[index as usize].take()?;
        if let Some(parent) = record.parent {
            self.family.remove(&(parent.index(), index));
        }
        Some(record)
    }

    #[inline]
    pub(super) fn seating_at(&self, index: u32) -> Option<Seating> {
        *self.seatings.get(index as usize)?
    }

    pub(super) fn mark_old(&mut self, index: u32) {
        if let Some(seating) = &mut self.seatings[index as usize] {
            seating.is_new = false;
        }
    }

    pub(super) fn mark_dead(&mut self, index: u32) {
        self.edit(index, |record| record.is_dead = true);
    }

    pub(super) fn set_parent(&mut self, index: u32, parent: Option<EntityId>) {
        let Some(record) = &mut self.records[index as usize] else { return };
        if let Some(old) = std::mem::replace(&mut record.parent, parent) {
            self.family.remove(&(old.index(), index));
        }
        self.family.extend(parent.map(|parent| (parent.index(), index)));
    }

    pub(super) fn set_owner(&mut self, index: u32, owner: Option<ClientId>) {
        self.edit(index, |record| record.owner = owner);
    }

    pub(super) fn set_tag(&mut self, index: u32, tag: Option<Tag>) {
        match tag {
            Some(tag) => self.tags.insert(index, tag),
            None => self.tags.remove(&index),
        };
    }

    fn edit(&mut self, index: u32, edit: impl FnOnce(&mut EntityRecord)) {
        if let Some(record) = &mut self.records[index as usize] {
            edit(record);
        }
    }
}
