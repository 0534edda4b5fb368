//! Reads a list's items by index.

use entity_core::extend::{List, Records, Row};

/// A list, and the piece of it that was last read, since the next item is nearly always in it too.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cursor<'a> {
    list: &'a List,
    /// The piece, and the index of its first item.
    piece: Option<(&'a Records, usize)>,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(list: &'a List) -> Self {
        Self { list, piece: None }
    }

    pub(super) fn list(&self) -> &'a List {
        self.list
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.list.len()
    }

    /// Panics if there is no such item.
    // Always inline, since the search for edits calls this several times for each item.
    #[inline(always)]
    pub(super) fn row(&mut self, index: usize) -> Row<'a> {
        let (piece, start) = match self.piece {
            Some((piece, start)) if index.wrapping_sub(start) < piece.len() => (piece, start),
            _ => self.seek(index),
        };
        piece.row(index - start)
    }

    #[cold]
    fn seek(&mut self, index: usize) -> (&'a Records, usize) {
        *self.piece.insert(self.list.piece_at(index).expect("the index is in the list"))
    }
}
