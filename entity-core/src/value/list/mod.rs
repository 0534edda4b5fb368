//! The items of strings, boxes and collections.
//!
//! A short list is one *piece*, a [`Records`]. A long one is a balanced tree of pieces, so that its
//! next version needs only the pieces that changed and the branches above them. A piece is shared
//! whole or not at all, so a list never keeps alive an item that it does not hold.

mod builder;
mod node;
mod revise;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;
use std::sync::Arc;
use std::{fmt, iter};

pub use builder::ListBuilder;
use node::Node;

use super::digest::ListHash;
use super::{Records, Row, RowMut, Shape};

/// What a list counts for before its first item. Both sides of a connection must agree on it.
const BASE_BYTES: usize = 96;

static NO_ITEMS: Records = Records::NONE;

/// The items of a string, box or collection. It never changes, so a clone shares it.
///
/// A long list is kept in pieces, and its versions share the pieces that they have in common.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct List(Option<Arc<Node>>);

impl List {
    /// A list with one item for each row.
    pub fn new(records: Records) -> Self {
        if records.is_empty() {
            return Self(None);
        }
        if records.len() <= node::most_items(records.shape()) {
            return Self(Some(Node::piece(records)));
        }
        let mut builder = ListBuilder::new(records.shape());
        builder.extend(&records, 0..records.len());
        builder.finish()
    }

    /// The items, side by side. For a long list that takes a copy, which then lives as long as the
    /// list; [`List::piece_at`] reads them where they are.
    #[inline]
    pub fn items(&self) -> &Records {
        self.0.as_ref().map_or(&NO_ITEMS, |root| root.flattened())
    }

    /// The number of items.
    ///
    /// For this project's crates alone, and no promise.
    #[doc(hidden)]
    #[inline]
    pub fn len(&self) -> usize {
        self.0.as_ref().map_or(0, |root| root.len())
    }

    /// Whether there are no items.
    ///
    /// For this project's crates alone, and no promise.
    #[doc(hidden)]
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// The piece that holds the item at `index`, and the index of that piece's first item.
    ///
    /// For this project's crates alone, and no promise.
    #[doc(hidden)]
    #[inline]
    pub fn piece_at(&self, index: usize) -> Option<(&Records, usize)> {
        self.0.as_ref().filter(|root| index < root.len()).map(|root| root.piece_at(index))
    }

    /// How many items from `start` on equal those of `other` from `other_start` on. The pieces that
    /// the two share are passed over, not compared.
    ///
    /// For this project's crates alone, and no promise.
    #[doc(hidden)]
    pub fn matching_len(&self, start: usize, other: &Self, other_start: usize) -> usize {
        match (&self.0, &other.0) {
            (Some(root), Some(other)) => root.matching_len(start, other, other_start),
            _ => 0,
        }
    }

    /// A list of these items after `convert`, which is given some at a time, end to end.
    ///
    /// Each piece remembers its first conversion, so the next version of a list costs only what
    /// changed, and the results share as the originals do. `key` names the conversion: those with
    /// the same key must do the same.
    ///
    /// For this project's crates alone, and no promise.
    #[doc(hidden)]
    pub fn converted(&self, key: u64, convert: &dyn Fn(RowMut<'_>)) -> Self {
        Self(self.0.as_ref().map(|root| root.converted(key, convert)))
    }

    /// Roughly the memory that it takes, with the lists inside it, if it shares none.
    pub fn bytes(&self) -> usize {
        self.0.as_ref().map_or(0, |root| root.item_bytes().saturating_add(BASE_BYTES))
    }

    /// What `len` items of `shape` add to [`List::bytes`], without the lists inside them.
    pub fn bytes_for(shape: Shape, len: usize) -> usize {
        node::item_size(shape).saturating_mul(len).saturating_add(BASE_BYTES)
    }

    /// The memory of those of its pieces and inner lists that nothing else holds at the moment.
    ///
    /// For this project's crates alone, and no promise.
    #[doc(hidden)]
    pub fn unshared_bytes(&self) -> usize {
        self.0.as_ref().map_or(0, Node::unshared_bytes)
    }

    /// How deep lists nest here: 0 if empty, 1 if no item holds a list with items.
    pub fn depth(&self) -> usize {
        self.0.as_ref().map_or(0, |root| root.depth())
    }

    #[inline]
    pub(super) fn fingerprint(&self) -> ListHash {
        self.0.as_ref().map_or(ListHash::default(), |root| root.hash())
    }

    #[inline]
    pub(super) fn pieces(&self) -> impl Iterator<Item = &Records> {
        let mut next = 0;
        iter::from_fn(move || {
            let (piece, _) = self.piece_at(next)?;
            next += piece.len();
            Some(piece)
        })
    }

    #[inline]
    pub(super) fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.pieces().flat_map(Records::rows)
    }

    /// A copy of the items, which have this shape.
    pub(super) fn to_records(&self, shape: Shape) -> Records {
        let mut records = Records::new(shape, 0);
        self.pieces().for_each(|piece| records.extend_from(piece, 0..piece.len()));
        records
    }

    /// A binary search of a sorted list, for an item and its index.
    pub(super) fn search(&self, order: impl Fn(Row<'_>) -> Ordering) -> Option<(usize, Row<'_>)> {
        self.0.as_ref()?.search(order)
    }

    /// A list of `items` that shares what it can with this one, its earlier version.
    pub(super) fn revised(&self, items: Records) -> Self {
        revise::revise(self, items)
    }
}

impl fmt::Debug for List {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.rows()).finish()
    }
}
