//! All that is stored for one class.

use std::any::Any;

use super::column::{AnyCell, AnyColumn, Column};
use super::dirty::{DirtyCells, DirtyReader};
use super::neighbors::AnyNeighbors;
use super::slots::Slots;
use crate::id::Occupant;
use crate::value::Records;
use crate::{ClassId, Entity, EntityId};

/// A class's column, with the id in each cell and which cells are dirty.
///
/// A destroyed entity leaves a gap, so cells keep their indices until the table is compacted.
pub(crate) struct ClassTable {
    class: ClassId,
    column: Box<dyn AnyColumn>,
    /// One for each cell, also while a step loop has taken the cells out of the column.
    occupants: Vec<Occupant>,
    /// How many of the occupants are not doomed.
    living: usize,
    /// The cells before this one were there when the current step began, and so are stepped in it.
    steppable: usize,
    dirty: DirtyCells,
}

impl ClassTable {
    pub(crate) fn new(class: ClassId, column: Box<dyn AnyColumn>) -> Self {
        let dirty = DirtyCells::default();
        Self { class, column, occupants: Vec::new(), living: 0, steppable: 0, dirty }
    }

    /// A copy of a table of `T`. No entity may be doomed or lent.
    pub(crate) fn cloned<T: Entity + Clone>(&self) -> Self {
        let column = self.column::<T>().expect("a class has a column of its own type");
        self.with_column(Box::new(column.cloned()))
    }

    /// A copy of a table of any class, if it has nothing but gaps.
    pub(crate) fn cloned_if_empty(&self) -> Option<Self> {
        (self.living == 0).then(|| self.with_column(self.column.gaps_only()))
    }

    fn with_column(&self, column: Box<dyn AnyColumn>) -> Self {
        Self { column, occupants: self.occupants.clone(), dirty: self.dirty.clone(), ..*self }
    }

    #[inline]
    pub(crate) fn class(&self) -> ClassId {
        self.class
    }

    /// How many cells there are, gaps included.
    #[inline]
    pub(crate) fn cell_count(&self) -> usize {
        self.occupants.len()
    }

    #[inline]
    pub(crate) fn living_count(&self) -> usize {
        self.living
    }

    /// The id of the entity in a cell, doomed or not.
    #[inline]
    pub(crate) fn id_at(&self, cell: usize) -> EntityId {
        self.occupants[cell].id()
    }

    /// The id of the entity in a cell, unless that is doomed or gone.
    #[inline]
    pub(crate) fn living_id_at(&self, cell: usize) -> Option<EntityId> {
        self.occupants[cell].living_id()
    }

    /// The living entities, oldest first.
    pub(crate) fn living_ids(&self) -> impl DoubleEndedIterator<Item = EntityId> {
        self.occupants.iter().filter_map(|occupant| occupant.living_id())
    }

    /// How many cells, from the first, the current step covers.
    pub(crate) fn steppable_count(&self) -> usize {
        self.steppable
    }

    /// `None` while a step loop has taken the cell.
    #[inline]
    pub(crate) fn cell(&self, cell: u32) -> Option<&dyn AnyCell> {
        self.column.cell(cell)
    }

    /// [`cell`](Self::cell), for writing. It does not make the cell dirty.
    #[inline]
    pub(crate) fn cell_mut(&mut self, cell: u32) -> Option<&mut dyn AnyCell> {
        self.column.cell_mut(cell)
    }

    /// `None` if the class is not `T`.
    #[inline]
    pub(crate) fn column<T: Entity>(&self) -> Option<&Column<T>> {
        (&*self.column as &dyn Any).downcast_ref()
    }

    /// The living entities for writing, which makes them all dirty. `neighbors` are the cells that
    /// a step loop has taken from this table.
    pub(crate) fn living_mut<'a>(
        &'a mut self,
        neighbors: Option<&'a mut dyn AnyNeighbors>,
    ) -> impl Iterator<Item = (EntityId, &'a mut dyn Any)> {
        self.dirty.mark_all();
        let taken = neighbors.into_iter().flat_map(|neighbors| neighbors.cells_mut());
        let cells = taken.chain(self.column.cells_mut().map(Some));
        let occupied = self.occupants.iter().zip(cells);
        occupied.filter_map(|(occupant, cell)| Some((occupant.living_id()?, cell?.entity_mut()?)))
    }

    /// Gives each of `ids` that is in this table the row at its index, and makes nothing dirty.
    /// `None` if a row is malformed. `new_id` is as for [`Slots::place`].
    pub(crate) fn read_rows(
        &mut self,
        slots: &Slots,
        new_id: &dyn Fn(EntityId) -> Option<EntityId>,
        ids: &[Option<EntityId>],
        rows: &Records,
    ) -> Option<()> {
        self.column.read_rows(self.class, slots, new_id, ids, rows)
    }

    /// From now on, remembers for `reader` which cells become dirty.
    pub(crate) fn track_dirty_for(&mut self, reader: DirtyReader) {
        self.dirty.track_for(reader);
    }

    #[inline]
    pub(crate) fn mark_dirty(&mut self, cell: u32) {
        self.dirty.mark(cell as usize);
    }

    #[inline]
    pub(crate) fn mark_dirty_for(&mut self, reader: DirtyReader, cell: u32) {
        self.dirty.mark_for(reader, cell as usize);
    }

    #[inline]
    pub(crate) fn mark_all_dirty(&mut self) {
        self.dirty.mark_all();
    }

    /// Whether the whole column has become dirty since `reader` last asked. If so, this counts as
    /// having asked.
    pub(crate) fn take_all_dirty(&mut self, reader: DirtyReader) -> bool {
        self.dirty.take_all(reader)
    }

    /// Visits the living entities that have become dirty since `reader` last asked, oldest first.
    pub(crate) fn drain_dirty_ids(&mut self, reader: DirtyReader, mut visit: impl FnMut(EntityId)) {
        self.dirty.drain(reader, self.occupants.len(), |cell| {
            if let Some(id) = self.occupants[cell].living_id() {
                visit(id);
            }
        });
    }

    /// [`drain_dirty_ids`](Self::drain_dirty_ids), with each entity's cell.
    #[inline]
    pub(crate) fn drain_dirty_cells(
        &mut self,
        reader: DirtyReader,
        mut visit: impl FnMut(EntityId, &dyn AnyCell),
    ) {
        self.dirty.drain(reader, self.occupants.len(), |index| {
            if let Some(id) = self.occupants[index].living_id()
                && let Some(cell) = self.column.cell(index as u32)
            {
                visit(id, cell);
            }
        });
    }

    /// Hides what is dirty for `reader` until [`bring_dirty_back`](Self::bring_dirty_back).
    pub(crate) fn set_dirty_aside(&mut self, reader: DirtyReader) {
        self.dirty.set_aside(reader);
    }

    /// Visits the living entities that have become dirty meanwhile, which stay so.
    pub(crate) fn bring_dirty_back(
        &mut self,
        reader: DirtyReader,
        mut visit: impl FnMut(EntityId),
    ) {
        self.dirty.bring_back(reader, self.occupants.len(), |cell| {
            if let Some(id) = self.occupants[cell].living_id() {
                visit(id);
            }
        });
    }

    /// Whether a quarter of the cells or more are gaps.
    pub(crate) fn needs_compaction(&self) -> bool {
        let gaps = self.occupants.len() - self.living;
        gaps > 0 && gaps * 4 >= self.occupants.len()
    }

    #[inline]
    pub(super) fn occupants(&self) -> &[Occupant] {
        &self.occupants
    }

    /// Panics if the class is not `T`.
    #[inline]
    pub(super) fn column_mut<T: Entity>(&mut self) -> &mut Column<T> {
        self.occupants_and_column_mut().1
    }

    /// Panics if the class is not `T`.
    #[inline]
    pub(super) fn occupants_and_column_mut<T: Entity>(&mut self) -> (&[Occupant], &mut Column<T>) {
        let column = (&mut *self.column as &mut dyn Any).downcast_mut();
        (&self.occupants, column.expect("a class has a column of its own type"))
    }

    /// The column, in order to write to `cell`, which becomes dirty. `None` if the class is not `T`.
    #[inline]
    pub(super) fn column_to_write<T: Entity>(&mut self, cell: u32) -> Option<&mut Column<T>> {
        let column = (&mut *self.column as &mut dyn Any).downcast_mut()?;
        self.dirty.mark(cell as usize);
        Some(column)
    }

    /// Names the entity that was last pushed on the column, and gives the index of its cell.
    #[inline(always)]
    pub(super) fn push_occupant(&mut self, id: EntityId) -> u32 {
        let cell = self.occupants.len();
        self.occupants.push(Occupant::new(id));
        self.living += 1;
        self.dirty.mark(cell);
        cell as u32
    }

    /// Gives the living entity in a cell another id.
    pub(super) fn change_id(&mut self, cell: u32, id: EntityId) {
        self.occupants[cell as usize] = Occupant::new(id);
    }

    #[inline]
    pub(super) fn doom(&mut self, cell: u32) {
        self.occupants[cell as usize].doom();
        self.living -= 1;
    }

    #[inline]
    pub(super) fn drop_entity(&mut self, cell: u32) {
        self.column.drop_entity(cell);
    }

    pub(super) fn mark_steppable(&mut self) {
        self.steppable = self.occupants.len();
    }

    pub(super) fn close_gaps(&mut self) {
        self.column.close_gaps();
        self.dirty.retain(self.occupants.len(), |cell| self.occupants[cell].living_id().is_some());
        self.occupants.retain(|occupant| occupant.living_id().is_some());
    }
}

/// Drops the items whose cell `keep` rejects, from a vector that has one item for each cell.
pub(crate) fn retain_by_cell<T>(items: &mut Vec<T>, keep: impl Fn(usize) -> bool) {
    let mut cell = 0;
    items.retain(|_| {
        let kept = keep(cell);
        cell += 1;
        kept
    });
}
