//! Flattens values into a row, and notices whether that changed it.

mod unordered;

use std::slice;

use super::digest::{Digest, ListHash};
use super::{FieldSelection, List, Records, Row, RowMut, Shape, SyncValue};

/// Lists nested deeper than this are written as empty, which keeps the stack safe.
pub(crate) const MAX_DEPTH: usize = 256;

/// Writes a value over a row of its shape.
#[derive(Debug)]
pub struct Writer<'a> {
    target: Target<'a>,
    /// Which of an entity's fields to write; those past its end are written.
    selected: slice::Iter<'a, bool>,
    depth: usize,
    changed: bool,
}

/// The rest of the row that a [`Writer`] overwrites, or only compares with.
#[derive(Debug)]
enum Target<'a> {
    Store(slice::IterMut<'a, u32>, slice::IterMut<'a, List>),
    Compare(slice::Iter<'a, u32>, slice::Iter<'a, List>),
    /// No row: the value is only summed up, to be looked for among rows.
    Digest(&'a mut Digest),
}

impl<'a> Writer<'a> {
    #[inline]
    pub(crate) fn storing(row: RowMut<'a>) -> Self {
        Self::new(Target::Store(row.words.iter_mut(), row.lists.iter_mut()))
    }

    #[inline]
    fn comparing(row: Row<'a>) -> Self {
        Self::new(Target::Compare(row.words.iter(), row.lists.iter()))
    }

    #[inline]
    fn new(target: Target<'a>) -> Self {
        Self { target, selected: FieldSelection::All.flags(), depth: 0, changed: false }
    }

    #[inline]
    pub(crate) fn select(self, fields: FieldSelection<'a>) -> Self {
        Self { selected: fields.flags(), ..self }
    }

    #[inline]
    fn below(self, depth: usize) -> Self {
        Self { depth: depth + 1, ..self }
    }

    #[inline]
    pub(crate) fn changed(&self) -> bool {
        self.changed
    }

    /// Writes one value.
    #[inline]
    pub fn value<T: SyncValue>(&mut self, value: &T) {
        T::sync_write(value, self);
    }

    /// Writes one value as a `U`.
    #[inline]
    pub fn value_as<T: Clone + Into<U>, U: SyncValue>(&mut self, value: &T) {
        self.value::<U>(&value.clone().into());
    }

    /// Writes an entity's next synced field, if it is selected.
    #[inline(always)]
    pub fn field<T: SyncValue>(&mut self, value: &T) {
        if self.takes_field(T::SYNC_SHAPE) {
            self.value(value);
        }
    }

    /// Writes an entity's next synced field as a `U`, if it is selected.
    #[inline]
    pub fn field_as<T: Clone + Into<U>, U: SyncValue>(&mut self, value: &T) {
        if self.takes_field(U::SYNC_SHAPE) {
            self.value_as::<T, U>(value);
        }
    }

    /// Writes one word, such as an enum's tag.
    #[inline]
    pub fn word(&mut self, word: u32) {
        let old = match &mut self.target {
            Target::Store(words, _) => words.next().map(|old| std::mem::replace(old, word)),
            Target::Compare(words, _) => words.next().copied(),
            Target::Digest(digest) => return digest.add_word(word),
        };
        self.changed |= old != Some(word);
    }

    /// Writes zeros and empty lists, in place of an enum's other variants.
    #[inline]
    pub fn pad(&mut self, shape: Shape) {
        (0..shape.words()).for_each(|_| self.word(0));
        (0..shape.lists()).for_each(|_| self.empty_list());
    }

    #[inline(always)]
    fn takes_field(&mut self, shape: Shape) -> bool {
        if self.selected.next() != Some(&false) {
            return true;
        }
        match &mut self.target {
            Target::Store(words, lists) => skip(words, lists, shape),
            Target::Compare(words, lists) => skip(words, lists, shape),
            Target::Digest(_) => {}
        }
        false
    }

    fn empty_list(&mut self) {
        match &mut self.target {
            Target::Store(_, lists) => {
                self.changed |= lists.next().is_some_and(|old| !std::mem::take(old).is_empty());
            }
            Target::Compare(_, lists) => self.changed |= !lists.next().is_some_and(List::is_empty),
            Target::Digest(digest) => digest.add_list(ListHash::default()),
        }
    }

    /// Writes a sequence. One that has not changed costs no allocation.
    pub(crate) fn list<I: ExactSizeIterator + Clone>(
        &mut self,
        shape: Shape,
        items: I,
        write: impl Fn(I::Item, &mut Writer<'_>),
    ) {
        let depth = self.depth;
        if depth >= MAX_DEPTH {
            return self.empty_list();
        }
        let unchanged = |old: &List| {
            let mut items = items.clone();
            old.len() == items.len()
                && old.pieces().all(|piece| {
                    piece.rows().zip(&mut items).all(|(row, item)| {
                        let mut writer = Writer::comparing(row).below(depth);
                        write(item, &mut writer);
                        !writer.changed
                    })
                })
        };
        match &mut self.target {
            Target::Compare(_, lists) => self.changed |= !lists.next().is_some_and(unchanged),
            Target::Store(_, lists) => {
                let Some(list) = lists.next().filter(|old| !unchanged(old)) else {
                    return;
                };
                // Writing over the old items lets the inner lists share with their old versions.
                let mut records =
                    if shape.lists() > 0 { list.to_records(shape) } else { Records::new(shape, 0) };
                records.resize(items.len());
                for (index, item) in items.enumerate() {
                    write(item, &mut Writer::storing(records.row_mut(index)).below(depth));
                }
                *list = list.revised(records);
                self.changed = true;
            }
            Target::Digest(digest) => {
                let mut hash = ListHash::default();
                for item in items {
                    hash.add_item(digest_of(depth, |writer| write(item, writer)).fingerprint());
                }
                digest.add_list(hash);
            }
        }
    }
}

/// Sums up what `write` writes as an item of a list at `depth`.
#[inline]
fn digest_of(depth: usize, write: impl FnOnce(&mut Writer<'_>)) -> Digest {
    let mut digest = Digest::default();
    write(&mut Writer::new(Target::Digest(&mut digest)).below(depth));
    digest
}

#[inline]
pub(super) fn skip(words: &mut impl Iterator, lists: &mut impl Iterator, shape: Shape) {
    if shape.words() > 0 {
        words.nth(shape.words() - 1);
    }
    if shape.lists() > 0 {
        lists.nth(shape.lists() - 1);
    }
}
