//! A class's entities, side by side.

use std::any::Any;
use std::mem;

use super::Slots;
use crate::value::{Reader, Records, Row, RowMut, Writer};
use crate::{ClassId, Entity, EntityId};

/// One row of a column, seen without its class. It is empty while its entity is lent or gone.
pub trait Cell: Any {
    fn entity(&self) -> Option<&dyn Any>;
    fn entity_mut(&mut self) -> Option<&mut dyn Any>;
    /// Flattens the selected fields into `row`, and tells whether that changed it.
    fn write(&self, row: RowMut<'_>, fields: &[bool]) -> Option<bool>;
    fn read(&mut self, row: Row<'_>, fields: &[bool]) -> Option<()>;
    fn read_from(&mut self, reader: Reader<'_>) -> Option<()>;
}

impl<T: Entity> Cell for Option<T> {
    fn entity(&self) -> Option<&dyn Any> {
        Some(self.as_ref()?)
    }

    fn entity_mut(&mut self) -> Option<&mut dyn Any> {
        Some(self.as_mut()?)
    }

    fn write(&self, row: RowMut<'_>, fields: &[bool]) -> Option<bool> {
        let mut writer = Writer::storing(row).only(fields);
        T::write_fields(self.as_ref()?, &mut writer);
        Some(writer.changed())
    }

    fn read(&mut self, row: Row<'_>, fields: &[bool]) -> Option<()> {
        T::read_fields(self.as_mut()?, &mut Reader::new(row).only(fields))
    }

    fn read_from(&mut self, mut reader: Reader<'_>) -> Option<()> {
        T::read_fields(self.as_mut()?, &mut reader)
    }
}

/// While a step hook loops over the rows they are on its stack, as a [`Split`]. The column then
/// holds only what is spawned meanwhile, so that a spawn never moves the running entity.
pub(crate) struct Column<T> {
    pub(crate) rows: Vec<Option<T>>,
    /// The number of the first of `rows`.
    pub(crate) first: usize,
    spare: Vec<Option<T>>,
}

impl<T> Default for Column<T> {
    fn default() -> Self {
        Self { rows: Vec::new(), first: 0, spare: Vec::new() }
    }
}

impl<T> Column<T> {
    pub(crate) fn take_rows(&mut self) -> Vec<Option<T>> {
        self.first = self.rows.len();
        mem::replace(&mut self.rows, mem::take(&mut self.spare))
    }

    pub(crate) fn return_rows(&mut self, mut rows: Vec<Option<T>>) {
        rows.append(&mut self.rows);
        self.spare = mem::replace(&mut self.rows, rows);
        self.first = 0;
    }

    #[inline]
    pub(crate) fn get(&self, row: u32) -> Option<&Option<T>> {
        self.rows.get((row as usize).wrapping_sub(self.first))
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, row: u32) -> Option<&mut Option<T>> {
        self.rows.get_mut((row as usize).wrapping_sub(self.first))
    }
}

/// A column, seen without its class.
pub(crate) trait AnyColumn: Any + Send {
    fn cell(&self, row: u32) -> Option<&dyn Cell>;
    fn cell_mut(&mut self, row: u32) -> Option<&mut dyn Cell>;
    fn cells_mut(&mut self) -> Box<dyn Iterator<Item = &mut dyn Cell> + '_>;
    fn drop_entity(&mut self, row: u32);
    fn close_gaps(&mut self);
    /// Gives each of `ids` that is here the row at its place. `None` if one is malformed.
    fn read_all(
        &mut self,
        class: ClassId,
        slots: &Slots,
        ids: &[Option<EntityId>],
        rows: &Records,
    ) -> Option<()>;
}

impl<T: Entity> AnyColumn for Column<T> {
    fn cell(&self, row: u32) -> Option<&dyn Cell> {
        Some(self.get(row)?)
    }

    fn cell_mut(&mut self, row: u32) -> Option<&mut dyn Cell> {
        Some(self.get_mut(row)?)
    }

    fn cells_mut(&mut self) -> Box<dyn Iterator<Item = &mut dyn Cell> + '_> {
        Box::new(self.rows.iter_mut().map(|cell| cell as _))
    }

    fn drop_entity(&mut self, row: u32) {
        self.rows[row as usize] = None;
    }

    fn close_gaps(&mut self) {
        self.rows.retain(Option::is_some);
    }

    fn read_all(
        &mut self,
        class: ClassId,
        slots: &Slots,
        ids: &[Option<EntityId>],
        rows: &Records,
    ) -> Option<()> {
        for (id, row) in ids.iter().zip(rows.rows()) {
            let place = id.and_then(|id| slots.place(id)).filter(|place| place.class == class);
            if let Some(Some(entity)) = place.and_then(|place| self.get_mut(place.row)) {
                T::read_fields(entity, &mut Reader::new(row))?;
            }
        }
        Some(())
    }
}

/// The rows on either side of the running entity, seen without their class.
pub trait Split {
    fn class(&self) -> ClassId;
    fn cell(&self, row: u32) -> Option<&dyn Cell>;
    fn cell_mut(&mut self, row: u32) -> Option<&mut dyn Cell>;
    /// One item for each row, and `None` for the running one.
    fn cells_mut(&mut self) -> Box<dyn Iterator<Item = Option<&mut dyn Cell>> + '_>;
}

/// A [`Split`] of `T`s, which loops can use with no call for each row.
pub trait Halves<T: ?Sized>: Split {
    fn halves(&self) -> [&[Option<T>]; 2]
    where
        T: Sized;
    fn halves_mut(&mut self) -> [&mut [Option<T>]; 2]
    where
        T: Sized;
}

pub(super) struct Around<'a, T> {
    pub(super) class: ClassId,
    pub(super) before: &'a mut [Option<T>],
    pub(super) after: &'a mut [Option<T>],
}

impl<T: Entity> Split for Around<'_, T> {
    fn class(&self) -> ClassId {
        self.class
    }

    fn cell(&self, row: u32) -> Option<&dyn Cell> {
        Some(match (row as usize).checked_sub(self.before.len() + 1) {
            Some(later) => self.after.get(later)?,
            None => self.before.get(row as usize)?,
        })
    }

    fn cell_mut(&mut self, row: u32) -> Option<&mut dyn Cell> {
        Some(match (row as usize).checked_sub(self.before.len() + 1) {
            Some(later) => self.after.get_mut(later)?,
            None => self.before.get_mut(row as usize)?,
        })
    }

    fn cells_mut(&mut self) -> Box<dyn Iterator<Item = Option<&mut dyn Cell>> + '_> {
        let [before, after] =
            self.halves_mut().map(|half| half.iter_mut().map(|cell| Some(cell as &mut dyn Cell)));
        Box::new(before.chain([None]).chain(after))
    }
}

impl<T: Entity> Halves<T> for Around<'_, T> {
    fn halves(&self) -> [&[Option<T>]; 2] {
        [self.before, self.after]
    }

    fn halves_mut(&mut self) -> [&mut [Option<T>]; 2] {
        [self.before, self.after]
    }
}
