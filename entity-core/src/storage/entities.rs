//! Every entity of a world, by id and by class.

use std::ops::Index;

use super::flags::Flag;
use super::slots::{Place, Serial, Slot, Slots};
use super::table::ClassTable;
use crate::{ClassId, CreationState, DestroyReason, Entity, EntityId, Side};

/// The slots and the class tables. Whatever adds, moves or removes an entity goes through here, so
/// that a slot and its cell always name each other. It runs no hooks.
pub(crate) struct Entities {
    slots: Slots,
    /// By class.
    tables: Vec<ClassTable>,
}

impl Entities {
    pub(crate) fn new(tables: Vec<ClassTable>, side: Side, limit: u32) -> Self {
        Self { slots: Slots::new(side, limit), tables }
    }

    /// A copy, with the tables that `fork_table` makes of these.
    pub(crate) fn fork<E>(
        &self,
        fork_table: impl Fn(&ClassTable) -> Result<ClassTable, E>,
    ) -> Result<Self, E> {
        let tables = self.tables.iter().map(fork_table).collect::<Result<_, _>>()?;
        Ok(Self { slots: self.slots.fork(), tables })
    }

    #[inline]
    pub(crate) fn slots(&self) -> &Slots {
        &self.slots
    }

    #[inline]
    pub(crate) fn table(&self, class: ClassId) -> &ClassTable {
        &self.tables[class.index()]
    }

    #[inline]
    pub(crate) fn table_mut(&mut self, class: ClassId) -> &mut ClassTable {
        &mut self.tables[class.index()]
    }

    /// By class.
    #[inline]
    pub(crate) fn tables(&self) -> &[ClassTable] {
        &self.tables
    }

    /// By class.
    #[inline]
    pub(crate) fn tables_mut(&mut self) -> &mut [ClassTable] {
        &mut self.tables
    }

    /// For looking up ids while writing to entities.
    #[inline]
    pub(crate) fn slots_and_tables_mut(&mut self) -> (&Slots, &mut [ClassTable]) {
        (&self.slots, &mut self.tables)
    }

    #[inline]
    pub(crate) fn serial(&self, id: EntityId) -> Serial {
        self.slots.serial(id)
    }

    /// Whether this world gave out the id, and did not get it from a server.
    #[inline]
    pub(crate) fn issued_here(&self, id: EntityId) -> bool {
        self.slots.issued_here(id)
    }

    /// An id for a new entity: the lowest freed one, or else a fresh one. `None` at the limit.
    #[inline]
    pub(crate) fn allocate_id(&mut self) -> Option<EntityId> {
        self.slots.allocate()
    }

    /// What the next `count` calls of [`allocate_id`](Self::allocate_id) would give.
    #[cfg(feature = "serde")]
    pub(crate) fn upcoming_ids(&mut self, count: usize) -> Vec<EntityId> {
        self.slots.upcoming_ids(count)
    }

    /// Makes room for one of the server's ids on a client. False if it is out of range or taken.
    pub(crate) fn admit_id(&mut self, id: EntityId) -> bool {
        self.slots.admit(id)
    }

    /// On a client, lets the server's vacant indices take any version again.
    pub(crate) fn forget_server_versions(&mut self) {
        self.slots.forget_server_versions();
    }

    /// Stores a new entity where it will stay. Nothing can find it until
    /// [`finish_insert`](Self::finish_insert), which must come next, or else
    /// [`cancel_insert`](Self::cancel_insert).
    #[inline]
    pub(crate) fn begin_insert<T: Entity>(&mut self, class: ClassId, entity: T) -> &mut T {
        self.table_mut(class).column_mut().push(entity)
    }

    /// Gives the entity that was just stored its allocated or admitted id.
    #[inline(always)]
    pub(crate) fn finish_insert(&mut self, class: ClassId, id: EntityId) {
        let cell = self.table_mut(class).push_occupant(id);
        self.slots.occupy(Place { id, class, cell });
    }

    /// Frees the id of an entity that could not be made, and drops what was stored of it.
    pub(crate) fn cancel_insert<T: Entity>(&mut self, class: ClassId, id: EntityId) {
        self.slots.free_unused(id);
        let (occupants, column) = self.table_mut(class).occupants_and_column_mut::<T>();
        column.truncate(occupants.len());
    }

    /// Moves a living entity to an admitted id. The old one is left vacant, and is not freed.
    pub(crate) fn change_id(&mut self, place: Place, new: EntityId) {
        self.slots.change_id(place.id, new);
        self.table_mut(place.class).change_id(place.cell, new);
    }

    #[inline]
    pub(crate) fn set_state(&mut self, id: EntityId, state: CreationState) {
        self.slots.set_state(id, state);
    }

    #[inline]
    pub(crate) fn set_flag(&mut self, id: EntityId, flag: Flag) {
        self.slots.flags_mut(id).insert(flag);
    }

    #[inline]
    pub(crate) fn clear_flag(&mut self, id: EntityId, flag: Flag) {
        self.slots.flags_mut(id).remove(flag);
    }

    /// Stores the upward link of the family tree.
    pub(crate) fn set_parent(&mut self, id: EntityId, parent: Option<EntityId>) {
        self.slots.set_parent(id, parent);
    }

    /// Makes a living entity *doomed*: no longer alive, listed or stepped, but still readable.
    #[inline]
    pub(crate) fn doom(&mut self, place: Place, reason: DestroyReason) {
        self.slots.doom(place.id, reason);
        self.table_mut(place.class).doom(place.cell);
    }

    /// Drops a doomed entity. `dispose_of_id` runs once the id resolves to nothing, and before the
    /// entity's own `Drop`, which may panic.
    #[inline(always)]
    pub(crate) fn remove(&mut self, place: Place, dispose_of_id: impl FnOnce(&mut Self)) {
        self.slots.vacate(place.id);
        dispose_of_id(self);
        self.table_mut(place.class).drop_entity(place.cell);
    }

    /// Lets the index of an id that resolves to nothing be used again, with the next version.
    #[inline]
    pub(crate) fn free_id(&mut self, id: EntityId) {
        self.slots.free(id);
    }

    /// Makes the step that begins cover the entities that exist now, and none that it spawns.
    pub(crate) fn mark_steppable(&mut self) {
        self.tables.iter_mut().for_each(ClassTable::mark_steppable);
    }

    /// Closes the gaps in a class's column. No entity may be doomed or lent.
    pub(crate) fn compact(&mut self, class: ClassId) {
        let table = &mut self.tables[class.index()];
        table.close_gaps();
        for (cell, occupant) in table.occupants().iter().enumerate() {
            self.slots.set_cell(occupant.id(), cell as u32);
        }
    }
}

/// The slot at an id's index, for ids that are known to be in the table.
impl Index<EntityId> for Entities {
    type Output = Slot;

    #[inline]
    fn index(&self, id: EntityId) -> &Slot {
        &self.slots[id]
    }
}
