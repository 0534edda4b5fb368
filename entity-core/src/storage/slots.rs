//! The table from ids to cells, and the handing out of ids.
//!
//! A slot map crate does not fit here: a client inserts at the server's ids, an id is held back
//! after its entity is gone, the lowest free id goes first, and a version must never wrap.

use std::mem;
use std::ops::Index;
use std::sync::{Arc, Mutex};

use super::flags::{Flag, Flags};
use super::id_pool::IdPool;
use crate::grouped::Word;
use crate::id::{CLIENT_BIT, DOOMED_BIT};
use crate::{ClassId, CreationState, DestroyReason, EntityId, Side};

/// Where an entity is stored. It holds until the next tick begins, when columns are compacted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub(crate) id: EntityId,
    pub(crate) class: ClassId,
    /// The index of its cell in its class's column.
    pub(crate) cell: u32,
}

/// An entity's number in its world's creation order. It is never used again, and stays when the
/// entity's id changes, so side tables use it as their key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Serial(u64);

impl Serial {
    /// No entity's serial is lower.
    pub(crate) const MIN: Self = Self(0);

    #[inline]
    pub(crate) fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

impl Word for Serial {
    #[inline]
    fn to_word(self) -> u64 {
        self.0
    }

    #[inline]
    fn from_word(word: u64) -> Self {
        Self(word)
    }
}

impl Word for Option<Serial> {
    #[inline]
    fn to_word(self) -> u64 {
        self.map_or(0, |serial| serial.0 + 1)
    }

    #[inline]
    fn from_word(word: u64) -> Self {
        word.checked_sub(1).map(Serial)
    }
}

/// What a lookup needs to know of the entity at one index.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot {
    version: u32,
    /// [`Slot::NO_CELL`] once the entity is gone.
    cell: u32,
    class: ClassId,
    state: CreationState,
    flags: Flags,
    destroy_reason: Option<DestroyReason>,
}

impl Slot {
    /// Past the end of every column.
    const NO_CELL: u32 = u32::MAX;

    const UNUSED: Self = Self {
        version: 0,
        cell: Self::NO_CELL,
        class: ClassId(0),
        state: CreationState::Removed,
        flags: Flags::NONE,
        destroy_reason: None,
    };

    #[inline]
    pub(crate) fn version(&self) -> u32 {
        self.version
    }

    /// The index of the entity's cell. Once the entity is gone, it is past the end of every column.
    #[inline]
    pub(crate) fn cell(&self) -> u32 {
        self.cell
    }

    #[inline]
    pub(crate) fn class(&self) -> ClassId {
        self.class
    }

    #[inline]
    pub(crate) fn state(&self) -> CreationState {
        self.state
    }

    /// Set from the call to `destroy` on.
    #[inline]
    pub(crate) fn destroy_reason(&self) -> Option<DestroyReason> {
        self.destroy_reason
    }

    /// Whether `destroy` has reached the entity. It may still be waiting for its last hooks.
    #[inline]
    pub(crate) fn is_doomed(&self) -> bool {
        self.destroy_reason.is_some()
    }

    /// Whether the entity is gone and its id has not been freed yet.
    pub(crate) fn is_held(&self) -> bool {
        self.is_vacant() && self.state == CreationState::Destroyed
    }

    #[inline]
    pub(crate) fn has(&self, flag: Flag) -> bool {
        self.flags.contains(flag)
    }

    #[inline]
    pub(crate) fn is_in_side_tables(&self) -> bool {
        !self.flags.is_empty()
    }

    #[inline]
    fn is_vacant(&self) -> bool {
        self.cell == Self::NO_CELL
    }
}

/// What only families and ordering need, kept apart from the [`Slot`] so that lookups stay in cache.
#[derive(Clone, Copy, Debug, Default)]
struct ColdSlot {
    serial: Serial,
    parent: Option<EntityId>,
}

/// The slots of the ids that one side gives out, by index.
#[derive(Debug, Default)]
struct IdSpace {
    slots: Vec<Slot>,
    cold: Vec<ColdSlot>,
}

/// The slots of the server's ids, and on a client also those of its own.
#[derive(Debug)]
pub(crate) struct Slots {
    /// The server's, then the client's.
    spaces: [IdSpace; 2],
    /// The bit that the ids which this world gives out have: [`CLIENT_BIT`] or none.
    issuer_bit: u32,
    limit: u32,
    pool: IdPool,
    next_serial: Serial,
    /// Memory that a dropped fork has left for the next one, shared by a world and all its forks.
    /// If a fork frees everything at once, glibc gives its pages back to the system, and getting
    /// them again takes several times as long as the copying.
    spare: Arc<Mutex<[IdSpace; 2]>>,
}

impl Drop for Slots {
    fn drop(&mut self) {
        if let Ok(mut spare) = self.spare.lock() {
            mem::swap(&mut *spare, &mut self.spaces);
        }
    }
}

/// Which of the two [`IdSpace`]s an id is in.
#[inline]
fn space_of(id: EntityId) -> usize {
    usize::from(id.made_by_client())
}

/// An id's index within its [`IdSpace`].
#[inline]
fn index_of(id: EntityId) -> usize {
    (id.index() & !CLIENT_BIT) as usize
}

impl Slots {
    pub(super) fn new(side: Side, limit: u32) -> Self {
        Self {
            spaces: Default::default(),
            issuer_bit: if side == Side::Client { CLIENT_BIT } else { 0 },
            limit: limit.min(DOOMED_BIT - 1),
            pool: IdPool::default(),
            next_serial: Serial::MIN,
            spare: Arc::default(),
        }
    }

    pub(super) fn fork(&self) -> Self {
        let spare = self.spare.lock().map(|mut spare| mem::take(&mut *spare));
        let mut spaces = spare.unwrap_or_default();
        for (copy, own) in spaces.iter_mut().zip(&self.spaces) {
            copy.slots.clone_from(&own.slots);
            copy.cold.clone_from(&own.cold);
        }
        Self { spaces, pool: self.pool.clone(), spare: Arc::clone(&self.spare), ..*self }
    }

    /// How many ids can be in use at once.
    pub(crate) fn limit(&self) -> u32 {
        self.limit
    }

    /// The slot of exactly this id, whether or not its entity is still there.
    #[inline]
    pub(crate) fn get(&self, id: EntityId) -> Option<&Slot> {
        let slot = self.spaces[space_of(id)].slots.get(index_of(id))?;
        (slot.version == id.version()).then_some(slot)
    }

    /// The slots of the server's ids, by index.
    #[inline]
    pub(crate) fn of_server_ids(&self) -> &[Slot] {
        &self.spaces[0].slots
    }

    /// Where the entity is, while it can be read. If the id's slot is vacant, `new_id` is asked
    /// whether the entity lives on under another id.
    #[inline]
    pub(crate) fn place(
        &self,
        mut id: EntityId,
        new_id: impl FnOnce(EntityId) -> Option<EntityId>,
    ) -> Option<Place> {
        let mut slot = self.get(id)?;
        if slot.is_vacant() {
            id = new_id(id)?;
            slot = self.get(id).filter(|slot| !slot.is_vacant())?;
        }
        Some(Place { id, class: slot.class, cell: slot.cell })
    }

    #[inline]
    pub(crate) fn serial(&self, id: EntityId) -> Serial {
        self.cold(id).serial
    }

    /// The id that the entity's parent had when it became that.
    #[inline]
    pub(crate) fn parent(&self, id: EntityId) -> Option<EntityId> {
        self.cold(id).parent
    }

    /// Whether this world gave out the id, and did not get it from a server.
    #[inline]
    pub(crate) fn issued_here(&self, id: EntityId) -> bool {
        id.index() & CLIENT_BIT == self.issuer_bit
    }

    /// The lowest freed id, or else a fresh one. `None` at the limit.
    #[inline]
    pub(super) fn allocate(&mut self) -> Option<EntityId> {
        let space = &mut self.spaces[usize::from(self.issuer_bit != 0)];
        if let Some(index) = self.pool.take_lowest() {
            return EntityId::new(index as u32 | self.issuer_bit, space.slots[index].version + 1);
        }
        let index = u32::try_from(space.slots.len()).ok().filter(|&index| index < self.limit)?;
        space.slots.push(Slot::UNUSED);
        space.cold.push(ColdSlot::default());
        EntityId::new(index | self.issuer_bit, 0)
    }

    /// Makes room for one of the server's ids on a client. False if it is out of range or taken.
    pub(super) fn admit(&mut self, id: EntityId) -> bool {
        if id.index() >= self.limit || self.issued_here(id) {
            return false;
        }
        let space = &mut self.spaces[space_of(id)];
        let index = index_of(id);
        if space.slots.len() <= index {
            space.slots.resize(index + 1, Slot::UNUSED);
            space.cold.resize(index + 1, ColdSlot::default());
        }
        space.slots[index].is_vacant() && space.slots[index].version <= id.version()
    }

    /// On a client, lets the server's vacant indices take any version again.
    pub(super) fn forget_server_versions(&mut self) {
        if self.issuer_bit == CLIENT_BIT {
            let vacant = self.spaces[0].slots.iter_mut().filter(|slot| slot.is_vacant());
            vacant.for_each(|slot| *slot = Slot::UNUSED);
        }
    }

    /// Points an allocated or admitted id at its new entity.
    #[inline(always)]
    pub(super) fn occupy(&mut self, place: Place) {
        *self.slot_mut(place.id) = Slot {
            version: place.id.version(),
            cell: place.cell,
            class: place.class,
            state: CreationState::New,
            flags: Flags::NONE,
            destroy_reason: None,
        };
        *self.cold_mut(place.id) = ColdSlot { serial: self.next_serial, parent: None };
        self.next_serial = self.next_serial.next();
    }

    /// Moves an entity to an admitted id. The old one is left vacant, and is not freed.
    pub(super) fn change_id(&mut self, old: EntityId, new: EntityId) {
        *self.slot_mut(new) = Slot { version: new.version(), ..self[old] };
        *self.cold_mut(new) = *self.cold(old);
        self.vacate(old);
    }

    /// Makes the id resolve to nothing. It is held until [`free`](Self::free).
    #[inline]
    pub(super) fn vacate(&mut self, id: EntityId) {
        self.set_cell(id, Slot::NO_CELL);
    }

    /// Frees a vacant id. An index that has run out of versions is retired.
    #[inline]
    pub(super) fn free(&mut self, id: EntityId) {
        let slot = self.slot_mut(id);
        slot.state = CreationState::Removed;
        slot.flags = Flags::NONE;
        if self.issued_here(id) && id.version() < u32::MAX - 1 {
            self.pool.put(index_of(id));
        }
    }

    /// Frees an id that never got its entity. Its version is used up, since a constructor saw it.
    pub(super) fn free_unused(&mut self, id: EntityId) {
        self.slot_mut(id).version = id.version();
        self.free(id);
    }

    #[inline]
    pub(super) fn set_cell(&mut self, id: EntityId, cell: u32) {
        self.slot_mut(id).cell = cell;
    }

    #[inline]
    pub(super) fn set_state(&mut self, id: EntityId, state: CreationState) {
        self.slot_mut(id).state = state;
    }

    #[inline]
    pub(super) fn doom(&mut self, id: EntityId, reason: DestroyReason) {
        self.slot_mut(id).destroy_reason = Some(reason);
    }

    #[inline]
    pub(super) fn flags_mut(&mut self, id: EntityId) -> &mut Flags {
        &mut self.slot_mut(id).flags
    }

    pub(super) fn set_parent(&mut self, id: EntityId, parent: Option<EntityId>) {
        self.cold_mut(id).parent = parent;
    }

    #[inline]
    fn slot_mut(&mut self, id: EntityId) -> &mut Slot {
        &mut self.spaces[space_of(id)].slots[index_of(id)]
    }

    #[inline]
    fn cold(&self, id: EntityId) -> &ColdSlot {
        &self.spaces[space_of(id)].cold[index_of(id)]
    }

    #[inline]
    fn cold_mut(&mut self, id: EntityId) -> &mut ColdSlot {
        &mut self.spaces[space_of(id)].cold[index_of(id)]
    }
}

/// Foretelling what [`allocate`](Slots::allocate) gives.
#[cfg(feature = "serde")]
impl Slots {
    /// The serial of the next entity.
    pub(crate) fn next_serial(&self) -> Serial {
        self.next_serial
    }

    /// The next `count` ids, or as many as there are. Nothing changes.
    pub(super) fn upcoming_ids(&mut self, count: usize) -> Vec<EntityId> {
        let freed: Vec<_> = std::iter::from_fn(|| self.pool.take_lowest()).take(count).collect();
        freed.iter().for_each(|&index| self.pool.put(index));
        self.ids_after(freed.into_iter()).take(count).collect()
    }

    /// The ids that come once every one in use has been freed.
    pub(crate) fn ids_once_empty(&self) -> impl Iterator<Item = EntityId> {
        self.ids_after(0..self.own_slots().len())
    }

    /// The next ids of these indices, unless they are retired, and then fresh ones.
    fn ids_after(&self, freed: impl Iterator<Item = usize>) -> impl Iterator<Item = EntityId> {
        let slots = self.own_slots();
        let reused = freed.map(|index| (index as u32, slots[index].version + 1));
        let fresh = (slots.len() as u32..self.limit).map(|index| (index, 0));
        reused.chain(fresh).filter_map(|(at, version)| EntityId::new(at | self.issuer_bit, version))
    }

    fn own_slots(&self) -> &[Slot] {
        &self.spaces[usize::from(self.issuer_bit != 0)].slots
    }
}

/// The slot at an id's index, for ids that are known to be in the table.
impl Index<EntityId> for Slots {
    type Output = Slot;

    #[inline]
    fn index(&self, id: EntityId) -> &Slot {
        &self.spaces[space_of(id)].slots[index_of(id)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_index_that_runs_out_of_versions_is_never_given_again() {
        let mut slots = Slots::new(Side::Server, 8);
        let first = slots.allocate().unwrap();
        let last = EntityId::new(first.index(), u32::MAX - 1).unwrap();
        slots.free_unused(last);
        assert_eq!(slots.allocate(), EntityId::new(first.index() + 1, 0));
    }
}
