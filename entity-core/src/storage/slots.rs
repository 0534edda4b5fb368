//! The table from ids to rows, and the handing out of ids.
//!
//! A slot map crate does not fit here: a client inserts at the server's ids, an id is held back
//! after its entity is gone, the lowest free id goes first, and a version must never wrap.

use crate::id::{CLIENT_BIT, DOOMED_BIT};
use crate::{ClassId, CreationState, DestroyReason, EntityId};

/// Where an entity is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub(crate) id: EntityId,
    pub(crate) class: ClassId,
    pub(crate) row: u32,
}

/// Which side tables mention an entity, so that most entities never search them.
pub(crate) struct Flags;

impl Flags {
    pub(crate) const PARENT: u8 = 1;
    pub(crate) const CHILD: u8 = 1 << 1;
    pub(crate) const TAGGED: u8 = 1 << 2;
    pub(crate) const SUBSCRIBES: u8 = 1 << 3;
    pub(crate) const SUBSCRIBED_TO: u8 = 1 << 4;
    pub(crate) const NOTICES: u8 = 1 << 5;
    pub(crate) const PREDICTED: u8 = 1 << 6;
    /// It began as a predicted spawn, and has both its first id and the server's.
    pub(crate) const CONFIRMED: u8 = 1 << 7;
}

/// What a lookup needs to know of an entity.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot {
    pub(crate) version: u32,
    /// [`Slot::NO_ROW`] once the entity is gone.
    pub(crate) row: u32,
    pub(crate) class: ClassId,
    pub(crate) state: CreationState,
    pub(crate) flags: u8,
    /// Set from the call to `destroy` on.
    pub(crate) doom: Option<DestroyReason>,
}

impl Slot {
    pub(crate) const NO_ROW: u32 = u32::MAX;

    const UNUSED: Self = Self {
        version: 0,
        row: Self::NO_ROW,
        class: ClassId(0),
        state: CreationState::Removed,
        flags: 0,
        doom: None,
    };

    #[inline]
    pub(crate) fn has(&self, flags: u8) -> bool {
        self.flags & flags != 0
    }
}

/// What only families and ordering need, kept apart so that lookups stay in cache.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Detail {
    /// Its place in creation order. Side tables use it as their key, since it is never reused.
    pub(crate) serial: u64,
    /// Its parent. In the first slot of a confirmed entity, the server's id for it.
    pub(crate) link: Option<EntityId>,
}

#[derive(Debug, Default)]
struct Table {
    slots: Vec<Slot>,
    details: Vec<Detail>,
}

/// The server's ids, and on a client also its own.
#[derive(Debug)]
pub(crate) struct Slots {
    tables: [Table; 2],
    /// [`CLIENT_BIT`] on a client: the table that this world gives ids from.
    own_bit: u32,
    pub(crate) limit: u32,
    free: Vec<u64>,
    /// The words of `free` before this one are empty.
    first_free_word: usize,
}

#[inline]
fn split(id: EntityId) -> (usize, usize) {
    (usize::from(id.made_by_client()), (id.index() & !CLIENT_BIT) as usize)
}

impl Slots {
    pub(crate) fn new(client: bool, limit: u32) -> Self {
        Self {
            tables: Default::default(),
            own_bit: if client { CLIENT_BIT } else { 0 },
            limit: limit.min(DOOMED_BIT - 1),
            free: Vec::new(),
            first_free_word: 0,
        }
    }

    /// The slot of exactly this id, whether or not its entity is still there.
    #[inline]
    pub(crate) fn get(&self, id: EntityId) -> Option<&Slot> {
        let (table, index) = split(id);
        self.tables[table].slots.get(index).filter(|slot| slot.version == id.version())
    }

    /// The slots of the server's ids, by index.
    #[inline]
    pub(crate) fn servers(&self) -> &[Slot] {
        &self.tables[0].slots
    }

    /// Where the entity is, while it can be read.
    #[inline]
    pub(crate) fn place(&self, mut id: EntityId) -> Option<Place> {
        let mut slot = self.get(id)?;
        if slot.row == Slot::NO_ROW {
            id = self
                .detail(Some(id).filter(|id| slot.has(Flags::CONFIRMED) && id.made_by_client())?)
                .link?;
            slot = self.get(id).filter(|slot| slot.row != Slot::NO_ROW)?;
        }
        Some(Place { id, class: slot.class, row: slot.row })
    }

    /// Where the entity is, unless it is doomed.
    #[inline]
    pub(crate) fn alive(&self, id: EntityId) -> Option<Place> {
        self.place(id).filter(|place| self[place.id].doom.is_none())
    }

    #[inline]
    pub(crate) fn detail(&self, id: EntityId) -> &Detail {
        let (table, index) = split(id);
        &self.tables[table].details[index]
    }

    #[inline]
    pub(crate) fn detail_mut(&mut self, id: EntityId) -> &mut Detail {
        let (table, index) = split(id);
        &mut self.tables[table].details[index]
    }

    #[inline]
    pub(crate) fn serial(&self, id: EntityId) -> u64 {
        self.detail(id).serial
    }

    /// The lowest freed id, or else a fresh one.
    #[inline]
    pub(crate) fn allocate(&mut self) -> Option<EntityId> {
        let own = &mut self.tables[usize::from(self.own_bit != 0)];
        while let Some(word) = self.free.get_mut(self.first_free_word) {
            if *word != 0 {
                let index = self.first_free_word * 64 + word.trailing_zeros() as usize;
                *word &= *word - 1;
                return EntityId::new(index as u32 | self.own_bit, own.slots[index].version + 1);
            }
            self.first_free_word += 1;
        }
        let index = u32::try_from(own.slots.len()).ok().filter(|&index| index < self.limit)?;
        own.slots.push(Slot::UNUSED);
        own.details.push(Detail::default());
        EntityId::new(index | self.own_bit, 0)
    }

    /// Makes room for one of the server's ids on a client. False if it is out of range or taken.
    pub(crate) fn admit(&mut self, id: EntityId) -> bool {
        if id.index() >= self.limit || self.own_bit == 0 {
            return false;
        }
        let (table, index) = (&mut self.tables[0], id.index() as usize);
        if table.slots.len() <= index {
            table.slots.resize(index + 1, Slot::UNUSED);
            table.details.resize(index + 1, Detail::default());
        }
        table.slots[index].row == Slot::NO_ROW && table.slots[index].version <= id.version()
    }

    /// Whether this world gave out the id.
    #[inline]
    pub(crate) fn owns(&self, id: EntityId) -> bool {
        id.index() & CLIENT_BIT == self.own_bit
    }

    /// Frees the id of an entity that is gone. An index that has run out of versions is retired.
    #[inline]
    pub(crate) fn release(&mut self, id: EntityId) {
        let slot = &mut self[id];
        (slot.state, slot.flags) = (CreationState::Removed, 0);
        if self.owns(id) && id.version() < u32::MAX - 1 {
            let index = split(id).1;
            if self.free.len() <= index / 64 {
                self.free.resize(index / 64 + 1, 0);
            }
            self.free[index / 64] |= 1 << (index % 64);
            self.first_free_word = self.first_free_word.min(index / 64);
        }
    }
}

/// The slot at an id's index, for ids that are known to be in the table.
impl std::ops::Index<EntityId> for Slots {
    type Output = Slot;

    #[inline]
    fn index(&self, id: EntityId) -> &Slot {
        let (table, index) = split(id);
        &self.tables[table].slots[index]
    }
}

impl std::ops::IndexMut<EntityId> for Slots {
    #[inline]
    fn index_mut(&mut self, id: EntityId) -> &mut Slot {
        let (table, index) = split(id);
        &mut self.tables[table].slots[index]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_index_that_runs_out_of_versions_is_never_given_again() {
        let mut slots = Slots::new(false, 8);
        let first = slots.allocate().unwrap();
        let last = EntityId::new(first.index(), u32::MAX - 1).unwrap();
        slots[last].version = last.version();
        slots.release(last);
        assert_eq!(slots.allocate(), EntityId::new(first.index() + 1, 0));
    }
}
