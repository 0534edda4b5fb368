//! A class's entities, side by side.

use std::any::Any;
use std::mem;

use super::slots::Slots;
use crate::value::{FieldSelection, Reader, Records, Row, RowMut, Writer};
use crate::{ClassId, Entity, EntityId};

/// One cell of a column, seen without its class. It is empty while its entity is lent or gone, and
/// then every method gives `None`.
pub trait AnyCell: Any {
    fn entity(&self) -> Option<&dyn Any>;
    fn entity_mut(&mut self) -> Option<&mut dyn Any>;
    /// Flattens the selected fields into `row`, and tells whether that changed it.
    fn write_row(&self, row: RowMut<'_>, fields: FieldSelection<'_>) -> Option<bool>;
    /// Sets the selected fields from `row`. `None` also if that is malformed.
    fn read_row(&mut self, row: Row<'_>, fields: FieldSelection<'_>) -> Option<()>;
    /// Hands the synced fields to `reader`.
    fn read_with(&mut self, reader: Reader<'_>) -> Option<()>;
}

impl<T: Entity> AnyCell for Option<T> {
    fn entity(&self) -> Option<&dyn Any> {
        Some(self.as_ref()?)
    }

    fn entity_mut(&mut self) -> Option<&mut dyn Any> {
        Some(self.as_mut()?)
    }

    fn write_row(&self, row: RowMut<'_>, fields: FieldSelection<'_>) -> Option<bool> {
        let mut writer = Writer::storing(row).select(fields);
        T::write_fields(self.as_ref()?, &mut writer);
        Some(writer.changed())
    }

    fn read_row(&mut self, row: Row<'_>, fields: FieldSelection<'_>) -> Option<()> {
        T::read_fields(self.as_mut()?, &mut Reader::new(row).select(fields))
    }

    fn read_with(&mut self, mut reader: Reader<'_>) -> Option<()> {
        T::read_fields(self.as_mut()?, &mut reader)
    }
}

/// The cells of the class `T`, in creation order.
///
/// A step loop takes the cells out while it runs. The column then holds only what is spawned
/// meanwhile, so that a spawn never moves the running entity.
pub(crate) struct Column<T> {
    cells: Vec<Option<T>>,
    /// How many cells a step loop has taken, which is also the index of the first of `cells`.
    taken: usize,
    /// An empty vector whose memory serves as `cells` during the next step loop.
    spare: Vec<Option<T>>,
}

impl<T> Default for Column<T> {
    fn default() -> Self {
        Self { cells: Vec::new(), taken: 0, spare: Vec::new() }
    }
}

impl<T> Column<T> {
    /// No step loop may have taken cells.
    pub(super) fn cloned(&self) -> Self
    where
        T: Clone,
    {
        Self { cells: self.cells.clone(), ..Self::default() }
    }

    /// Every cell, or `None` while a step loop has taken some.
    #[inline]
    pub(crate) fn all_cells(&self) -> Option<&[Option<T>]> {
        (self.taken == 0).then_some(&self.cells)
    }

    #[inline]
    pub(super) fn taken_count(&self) -> usize {
        self.taken
    }

    /// The cells that follow the taken ones.
    #[inline]
    pub(super) fn remaining(&self) -> &[Option<T>] {
        &self.cells
    }

    #[inline]
    pub(super) fn remaining_mut(&mut self) -> &mut [Option<T>] {
        &mut self.cells
    }

    /// `None` if the cell is taken, or there is no such cell.
    #[inline]
    pub(super) fn get(&self, cell: u32) -> Option<&Option<T>> {
        self.cells.get((cell as usize).wrapping_sub(self.taken))
    }

    #[inline]
    pub(super) fn get_mut(&mut self, cell: u32) -> Option<&mut Option<T>> {
        self.cells.get_mut((cell as usize).wrapping_sub(self.taken))
    }

    #[inline]
    pub(super) fn push(&mut self, entity: T) -> &mut T {
        self.cells.push_mut(Some(entity)).as_mut().expect("it was just filled")
    }

    /// Drops the cells from the index `len` on.
    pub(super) fn truncate(&mut self, len: usize) {
        self.cells.truncate(len - self.taken);
    }

    pub(super) fn take_cells(&mut self) -> Vec<Option<T>> {
        self.taken = self.cells.len();
        mem::replace(&mut self.cells, mem::take(&mut self.spare))
    }

    /// Puts the taken cells back, in front of those that were spawned meanwhile.
    pub(super) fn return_cells(&mut self, mut cells: Vec<Option<T>>) {
        cells.append(&mut self.cells);
        self.spare = mem::replace(&mut self.cells, cells);
        self.taken = 0;
    }
}

/// A [`Column`], seen without its class.
pub(crate) trait AnyColumn: Any + Send {
    fn cell(&self, cell: u32) -> Option<&dyn AnyCell>;
    fn cell_mut(&mut self, cell: u32) -> Option<&mut dyn AnyCell>;
    /// The cells that no step loop has taken.
    fn cells_mut(&mut self) -> Box<dyn Iterator<Item = &mut dyn AnyCell> + '_>;
    fn drop_entity(&mut self, cell: u32);
    fn close_gaps(&mut self);
    /// A column of as many cells, all of them empty.
    fn gaps_only(&self) -> Box<dyn AnyColumn>;
    /// [`ClassTable::read_rows`](super::ClassTable::read_rows), as one loop that knows the class.
    fn read_rows(
        &mut self,
        class: ClassId,
        slots: &Slots,
        new_id: &dyn Fn(EntityId) -> Option<EntityId>,
        ids: &[Option<EntityId>],
        rows: &Records,
    ) -> Option<()>;
}

impl<T: Entity> AnyColumn for Column<T> {
    fn cell(&self, cell: u32) -> Option<&dyn AnyCell> {
        Some(self.get(cell)?)
    }

    fn cell_mut(&mut self, cell: u32) -> Option<&mut dyn AnyCell> {
        Some(self.get_mut(cell)?)
    }

    fn cells_mut(&mut self) -> Box<dyn Iterator<Item = &mut dyn AnyCell> + '_> {
        Box::new(self.cells.iter_mut().map(|cell| cell as _))
    }

    fn drop_entity(&mut self, cell: u32) {
        self.cells[cell as usize] = None;
    }

    fn close_gaps(&mut self) {
        self.cells.retain(Option::is_some);
    }

    fn gaps_only(&self) -> Box<dyn AnyColumn> {
        Box::new(Self { cells: self.cells.iter().map(|_| None).collect(), ..Self::default() })
    }

    fn read_rows(
        &mut self,
        class: ClassId,
        slots: &Slots,
        new_id: &dyn Fn(EntityId) -> Option<EntityId>,
        ids: &[Option<EntityId>],
        rows: &Records,
    ) -> Option<()> {
        for (id, row) in ids.iter().zip(rows.rows()) {
            if let Some(id) = *id
                && let Some(place) = slots.place(id, new_id)
                && place.class == class
                && let Some(Some(entity)) = self.get_mut(place.cell)
            {
                T::read_fields(entity, &mut Reader::new(row))?;
            }
        }
        Some(())
    }
}
