//! The flattened form of synced values.

use std::ops::Range;
use std::sync::Arc;

use super::{Reader, SyncValue, Writer};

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
    pub fn fingerprint(self) -> u64 {
        let words = self.words.iter().map(|&word| u64::from(word));
        words.chain(self.lists.iter().map(List::fingerprint)).fold(0, |hash: u64, next| {
            (hash.rotate_left(26) ^ next).wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15)
        })
    }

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
    /// `len` rows of zeros and empty lists.
    pub fn new(shape: Shape, len: usize) -> Self {
        let mut records = Self::default();
        records.reset(shape, len);
        records
    }

    /// One row that holds `value`.
    pub fn of<T: SyncValue>(value: &T) -> Self {
        let mut records = Self::new(T::SYNC_SHAPE, 1);
        Writer::storing(records.row_mut(0)).value(value);
        records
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

/// The items of a string, box or collection. It never changes, so a clone shares it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct List(Option<Arc<Items>>);

/// The contents of a [`List`] that is not empty, with what is computed from them once.
#[derive(Debug, PartialEq, Eq)]
struct Items {
    // First, so that unequal lists nearly always differ at once.
    fingerprint: u64,
    bytes: usize,
    depth: usize,
    records: Records,
}

static NO_ITEMS: Records =
    Records { row_words: 0, row_lists: 0, len: 0, words: Vec::new(), lists: Vec::new() };

impl List {
    /// A list with one item for each row.
    pub fn new(records: Records) -> Self {
        if records.is_empty() {
            return Self(None);
        }
        let nested = || records.lists.iter();
        let own_bytes = Self::bytes_for(records.shape(), records.len);
        Self(Some(Arc::new(Items {
            fingerprint: records.flat().fingerprint() ^ records.len as u64,
            bytes: nested().map(List::bytes).fold(own_bytes, usize::saturating_add),
            depth: 1 + nested().map(List::depth).max().unwrap_or(0),
            records,
        })))
    }

    /// The items.
    #[inline]
    pub fn items(&self) -> &Records {
        self.0.as_ref().map_or(&NO_ITEMS, |items| &items.records)
    }

    /// Roughly the memory that it takes, with the lists inside it.
    pub fn bytes(&self) -> usize {
        self.0.as_ref().map_or(0, |items| items.bytes)
    }

    /// What `len` items of `shape` add to [`List::bytes`], without the lists inside them.
    pub fn bytes_for(shape: Shape, len: usize) -> usize {
        let item = shape.words * size_of::<u32>() + shape.lists * size_of::<List>();
        item.max(1).saturating_mul(len).saturating_add(size_of::<Items>())
    }

    /// How deep lists nest here: 0 if empty, 1 if no item holds a list with items.
    pub fn depth(&self) -> usize {
        self.0.as_ref().map_or(0, |items| items.depth)
    }

    pub(crate) fn fingerprint(&self) -> u64 {
        self.0.as_ref().map_or(0, |items| items.fingerprint)
    }
}
