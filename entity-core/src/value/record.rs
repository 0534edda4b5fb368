//! The flattened form of synced values.

use std::ops::Range;

use super::digest::RowHash;
use super::{List, Reader, SyncValue, Writer};

/// How many words and lists a value flattens to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shape {
    words: usize,
    lists: usize,
    floats: bool,
    blends: bool,
}

impl Shape {
    /// No words and no lists.
    pub const EMPTY: Self = Self::new(0, 0);

    /// A shape of so many words and lists.
    pub const fn new(words: usize, lists: usize) -> Self {
        Self { words, lists, floats: false, blends: false }
    }

    /// The number of words.
    pub const fn words(self) -> usize {
        self.words
    }

    /// The number of lists.
    pub const fn lists(self) -> usize {
        self.lists
    }

    pub(crate) const fn float(words: usize) -> Self {
        Self { words, lists: 0, floats: true, blends: true }
    }

    pub(crate) const fn times(self, count: usize) -> Self {
        Self { words: self.words * count, lists: self.lists * count, ..self }
    }

    /// This shape followed by `next`.
    #[doc(hidden)]
    pub const fn then(self, next: Self) -> Self {
        Self {
            words: self.words + next.words,
            lists: self.lists + next.lists,
            floats: self.floats || next.floats,
            blends: self.blends || next.blends,
        }
    }

    /// An enum whose variants' fields, one after another, have this shape.
    #[doc(hidden)]
    pub const fn tagged(self) -> Self {
        Self { words: self.words + 1, blends: false, ..self }
    }

    /// Whether `interpolate` has anything to act on.
    #[doc(hidden)]
    pub const fn blends(self) -> bool {
        self.blends
    }

    /// Lists count, since asking their items would never end for a recursive type.
    pub(crate) const fn may_hold_floats(self) -> bool {
        self.floats || self.lists > 0
    }
}

/// One flattened value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row<'a> {
    /// The parts of fixed size.
    pub words: &'a [u32],
    /// The parts of variable size.
    pub lists: &'a [List],
}

impl<'a> Row<'a> {
    /// The value that this row holds, or `None` if it holds no `T`.
    pub fn read<T: SyncValue>(self) -> Option<T> {
        Reader::new(self).value()
    }

    /// A hash of the contents, the same in every process.
    #[inline]
    pub fn fingerprint(self) -> u64 {
        let mut hash = RowHash::default();
        self.words.iter().for_each(|&word| hash.add_word(word));
        self.lists.iter().for_each(|list| hash.add_list(list.fingerprint()));
        hash.finish()
    }

    #[inline]
    pub(crate) fn part(self, words: &Range<usize>, lists: &Range<usize>) -> Row<'a> {
        Row { words: &self.words[words.clone()], lists: &self.lists[lists.clone()] }
    }
}

/// One flattened value, open for writing.
#[derive(Debug)]
pub struct RowMut<'a> {
    /// The parts of fixed size.
    pub words: &'a mut [u32],
    /// The parts of variable size.
    pub lists: &'a mut [List],
}

impl RowMut<'_> {
    /// The same row, for reading.
    #[inline]
    pub fn as_row(&self) -> Row<'_> {
        Row { words: self.words, lists: self.lists }
    }

    /// The same row, for a shorter time.
    #[inline]
    pub fn reborrow(&mut self) -> RowMut<'_> {
        RowMut { words: self.words, lists: self.lists }
    }

    /// Overwrites this row with one of the same shape.
    #[inline]
    pub fn assign(&mut self, from: Row<'_>) {
        self.words.copy_from_slice(from.words);
        self.lists.clone_from_slice(from.lists);
    }
}

/// Rows of one shape, side by side in memory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Records {
    row_words: usize,
    row_lists: usize,
    len: usize,
    words: Vec<u32>,
    lists: Vec<List>,
}

impl Records {
    pub(super) const NONE: Self =
        Self { row_words: 0, row_lists: 0, len: 0, words: Vec::new(), lists: Vec::new() };

    /// `len` rows of zeros and empty lists.
    pub fn new(shape: Shape, len: usize) -> Self {
        let mut records = Self::default();
        records.reset(shape, len);
        records
    }

    /// One row that holds `value`.
    pub fn of<T: SyncValue>(value: &T) -> Self {
        let mut records = Self::default();
        records.store(value);
        records
    }

    /// Becomes what [`Records::of`] would give, keeping the memory.
    ///
    /// For this project's crates alone, and no promise.
    #[doc(hidden)]
    pub fn store<T: SyncValue>(&mut self, value: &T) {
        self.reset(T::SYNC_SHAPE, 1);
        Writer::storing(self.row_mut(0)).value(value);
    }

    /// Starts over as [`Records::new`] would, keeping the memory.
    pub fn reset(&mut self, shape: Shape, len: usize) {
        (self.row_words, self.row_lists) = (shape.words, shape.lists);
        self.resize(0);
        self.resize(len);
    }

    /// Becomes a copy of `other`, keeping the memory.
    pub fn assign(&mut self, other: &Self) {
        (self.row_words, self.row_lists, self.len) = (other.row_words, other.row_lists, other.len);
        self.words.clone_from(&other.words);
        self.lists.clone_from(&other.lists);
    }

    /// The shape of each row.
    #[inline]
    pub fn shape(&self) -> Shape {
        Shape::new(self.row_words, self.row_lists)
    }

    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no rows.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Drops the rows past `len`, or adds rows of zeros.
    #[inline]
    pub fn resize(&mut self, len: usize) {
        self.len = len;
        self.words.resize(len * self.row_words, 0);
        if self.row_lists > 0 || !self.lists.is_empty() {
            self.lists.resize(len * self.row_lists, List::default());
        }
    }

    /// Appends a copy of `row`, which must have this shape.
    #[inline]
    pub fn push(&mut self, row: Row<'_>) {
        debug_assert_eq!((row.words.len(), row.lists.len()), (self.row_words, self.row_lists));
        self.len += 1;
        self.words.extend_from_slice(row.words);
        if !row.lists.is_empty() {
            self.lists.extend_from_slice(row.lists);
        }
    }

    /// The row at `index`. Panics if there is none.
    #[inline]
    pub fn row(&self, index: usize) -> Row<'_> {
        Row {
            words: &self.words[index * self.row_words..][..self.row_words],
            lists: &self.lists[index * self.row_lists..][..self.row_lists],
        }
    }

    /// The row at `index`, for writing. Panics if there is none.
    #[inline]
    pub fn row_mut(&mut self, index: usize) -> RowMut<'_> {
        RowMut {
            words: &mut self.words[index * self.row_words..][..self.row_words],
            lists: &mut self.lists[index * self.row_lists..][..self.row_lists],
        }
    }

    /// Every row, in order.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> + Clone {
        (0..self.len).map(|index| self.row(index))
    }

    /// All rows as one: their words end to end, and their lists likewise.
    #[inline]
    pub fn flat(&self) -> Row<'_> {
        Row { words: &self.words, lists: &self.lists }
    }

    /// [`Records::flat`], for writing.
    #[inline]
    pub fn flat_mut(&mut self) -> RowMut<'_> {
        RowMut { words: &mut self.words, lists: &mut self.lists }
    }

    /// Some neighbouring rows as one, in the manner of [`Records::flat`].
    #[inline]
    pub(super) fn span(&self, rows: Range<usize>) -> Row<'_> {
        Row {
            words: &self.words[rows.start * self.row_words..rows.end * self.row_words],
            lists: &self.lists[rows.start * self.row_lists..rows.end * self.row_lists],
        }
    }

    /// Appends copies of some rows of `other`, which must have this shape.
    pub(super) fn extend_from(&mut self, other: &Self, rows: Range<usize>) {
        debug_assert_eq!(self.shape(), other.shape());
        self.len += rows.len();
        let span = other.span(rows);
        self.words.extend_from_slice(span.words);
        self.lists.extend_from_slice(span.lists);
    }

    /// The memory that it has allocated, without that of its lists' items.
    pub(super) fn heap_bytes(&self) -> usize {
        self.words.capacity() * size_of::<u32>() + self.lists.capacity() * size_of::<List>()
    }

    pub(crate) fn retain(&mut self, keep: impl Fn(usize) -> bool) {
        let (words, lists) = (self.row_words, self.row_lists);
        let mut kept = 0;
        for index in (0..self.len).filter(|&index| keep(index)) {
            self.words.copy_within(index * words..(index + 1) * words, kept * words);
            (0..lists).for_each(|list| self.lists.swap(index * lists + list, kept * lists + list));
            kept += 1;
        }
        self.resize(kept);
    }
}
