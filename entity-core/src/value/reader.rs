//! Rebuilds values from a row.

use std::{mem, slice};

use super::{FieldMask, FieldSelection, List, Row, Shape, Stash, Swap, SyncValue, writer};
use crate::class::FieldInfo;

/// Reads values from a row, front to back. The row may come from the network, so every read can fail.
#[derive(Debug)]
pub struct Reader<'a> {
    words: slice::Iter<'a, u32>,
    lists: slice::Iter<'a, List>,
    /// Which of an entity's fields to read; those past its end are read.
    selected: slice::Iter<'a, bool>,
    swap: Option<Swap<'a>>,
    /// The fields that are still to come, if they are a predicted entity's.
    fields_of_predicted: slice::Iter<'a, FieldInfo>,
    /// Whether the value goes into a predicted field, which a timer must know.
    is_predicted: bool,
    /// In nanoseconds, how long ago the row is from, if its timers are to read as they did then.
    age: Option<u64>,
}

impl<'a> Reader<'a> {
    #[inline]
    pub(crate) fn new(row: Row<'a>) -> Self {
        Self {
            words: row.words.iter(),
            lists: row.lists.iter(),
            selected: FieldSelection::All.flags(),
            swap: None,
            fields_of_predicted: [].iter(),
            is_predicted: false,
            age: None,
        }
    }

    #[inline]
    pub(crate) fn select(self, fields: FieldSelection<'a>) -> Self {
        Self { selected: fields.flags(), ..self }
    }

    /// Says that the row is for these `fields` of an entity, and that this client predicts that.
    #[inline]
    pub(crate) fn of_predicted(self, fields: &'a [FieldInfo]) -> Self {
        Self { fields_of_predicted: fields.iter(), ..self }
    }

    /// Says whether a lone value is that of a predicted field.
    #[inline]
    pub(crate) fn predicted_if(self, is_predicted: bool) -> Self {
        Self { is_predicted, ..self }
    }

    #[inline]
    pub(crate) fn is_predicted(&self) -> bool {
        self.is_predicted
    }

    /// Says whether the row is rewound, and by how long.
    #[inline]
    pub(crate) fn aged(self, age: Option<u64>) -> Self {
        Self { age, ..self }
    }

    #[inline]
    pub(crate) fn age(&self) -> Option<u64> {
        self.age
    }

    /// A reader of `row` that treats timers as this one does.
    #[inline]
    fn alike<'b>(&self, row: Row<'b>) -> Reader<'b> {
        Reader::new(row).predicted_if(self.is_predicted).aged(self.age)
    }

    /// Reads a row within the value that is being read, such as an item of a list.
    #[inline]
    pub(crate) fn inner<T: SyncValue>(&self, row: Row<'_>) -> Option<T> {
        self.alike(row).value()
    }

    /// Shows `row` in an entity's `fields`, and keeps their real values in `stash`.
    pub(crate) fn swapping_out(row: Row<'a>, fields: &'a FieldMask, stash: &'a mut Stash) -> Self {
        Self { swap: Some(Swap::Out(stash)), ..Self::new(row).select(fields.selection()) }
    }

    /// Undoes [`swapping_out`](Self::swapping_out), for entities in the same order.
    pub(crate) fn swapping_back(fields: &'a FieldMask, stash: &'a mut Stash) -> Self {
        let nothing = Row { words: &[], lists: &[] };
        Self { swap: Some(Swap::Back(stash)), ..Self::new(nothing).select(fields.selection()) }
    }

    /// Reads one value.
    #[inline]
    pub fn value<T: SyncValue>(&mut self) -> Option<T> {
        T::sync_read(self)
    }

    /// Reads one value that was written as a `U`.
    #[inline]
    pub fn value_as<T, U: SyncValue + Into<T>>(&mut self) -> Option<T> {
        self.value::<U>().map(Into::into)
    }

    /// Reads an entity's next synced field, if it is selected.
    #[inline(always)]
    pub fn field<T: SyncValue>(&mut self, field: &mut T) -> Option<()> {
        self.field_as::<T, T>(field)
    }

    /// Reads an entity's next synced field, written as a `U`, if it is selected.
    // Always inline, so that a loop that reads every field keeps none of the other cases.
    #[inline(always)]
    pub fn field_as<T: 'static, U: SyncValue + Into<T>>(&mut self, field: &mut T) -> Option<()> {
        if let Some(info) = self.fields_of_predicted.next() {
            self.is_predicted = info.predicted;
        }
        match self.selected.next() {
            Some(false) => self.skip(U::SYNC_SHAPE),
            Some(true) if self.swap.is_some() => self.swap_field::<T, U>(field),
            _ => *field = self.value_as::<T, U>()?,
        }
        Some(())
    }

    #[cold]
    fn swap_field<T: 'static, U: SyncValue + Into<T>>(&mut self, field: &mut T) {
        let rest = Row { words: self.words.as_slice(), lists: self.lists.as_slice() };
        self.skip(U::SYNC_SHAPE);
        let mut shown = self.alike(rest);
        match &mut self.swap {
            Some(Swap::Out(stash)) => {
                let real = shown.value::<U>().map(|shown| mem::replace(field, shown.into()));
                stash.queue().push_back(real);
            }
            Some(Swap::Back(stash)) => {
                if let Some(real) = stash.queue().pop_front().flatten() {
                    *field = real;
                }
            }
            None => {}
        }
    }

    /// Reads one word, such as an enum's tag.
    #[inline]
    pub fn word(&mut self) -> Option<u32> {
        self.words.next().copied()
    }

    /// Passes over an enum's other variants.
    #[inline]
    pub fn skip(&mut self, shape: Shape) {
        writer::skip(&mut self.words, &mut self.lists, shape);
    }

    pub(crate) fn list(&mut self) -> Option<&'a List> {
        self.lists.next()
    }

    pub(crate) fn collect<T: SyncValue, C: FromIterator<T>>(&mut self) -> Option<C> {
        self.list()?.rows().map(|row| self.inner(row)).collect()
    }
}
