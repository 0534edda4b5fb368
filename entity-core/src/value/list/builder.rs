//! Puts a list together from new items and stretches of other lists.

use std::mem;
use std::ops::Range;
use std::sync::Arc;

use super::List;
use super::node::{Content, MOST_CHILDREN, Node, most_items};
use crate::value::{Records, Row, Shape};

/// New items are cut into pieces once there are enough for this many.
const MOST_WAITING_PIECES: usize = 8;

/// Builds a [`List`] from front to back, sharing the pieces of the lists that it copies from.
///
/// ```
/// use entity_core::extend::{List, ListBuilder, Records, Shape};
///
/// let shape = Shape::new(1, 0);
/// let old = List::new(Records::new(shape, 100_000));
///
/// let mut builder = ListBuilder::new(shape);
/// builder.copy(&old, 0..500);
/// builder.push(Records::of(&7_u32).row(0));
/// builder.copy(&old, 500..100_000);
/// let new = builder.finish();
///
/// assert_eq!(new.len(), 100_001);
/// assert!(new.unshared_bytes() < new.bytes() / 50);
/// ```
///
/// For this project's crates alone, and no promise.
#[doc(hidden)]
pub struct ListBuilder {
    /// By height, the nodes that wait for a parent. Higher ones hold earlier items.
    nodes: Vec<Vec<Arc<Node>>>,
    /// The last items, which wait for a piece.
    items: Records,
    most_items: usize,
}

impl ListBuilder {
    /// A builder for items of this shape.
    pub fn new(shape: Shape) -> Self {
        Self { nodes: Vec::new(), items: Records::new(shape, 0), most_items: most_items(shape) }
    }

    /// Appends an item, which must have the builder's shape.
    #[inline]
    pub fn push(&mut self, item: Row<'_>) {
        self.make_room();
        self.items.push(item);
    }

    /// Appends some items of `list`, which must have the builder's shape. Panics if the range goes
    /// past its end.
    pub fn copy(&mut self, list: &List, items: Range<usize>) {
        assert!(items.end <= list.len(), "{items:?} is not within a list of {}", list.len());
        if let Some(root) = list.0.as_ref().filter(|_| !items.is_empty()) {
            self.copy_from_node(root, items);
        }
    }

    /// The list of all that was appended.
    pub fn finish(mut self) -> List {
        if self.nodes.is_empty() && self.items.len() <= self.most_items {
            return List::new(self.items);
        }
        self.make_pieces();
        let mut height = 0;
        while height + 1 < self.nodes.len() || self.nodes[height].len() > 1 {
            self.make_branches(height);
            height += 1;
        }
        List(self.nodes[height].pop())
    }

    pub(super) fn extend(&mut self, records: &Records, rows: Range<usize>) {
        for start in rows.clone().step_by(self.most_items) {
            self.make_room();
            self.items.extend_from(records, start..rows.end.min(start + self.most_items));
        }
    }

    /// Shares the node if that leaves nothing less than half full, and otherwise opens it. What was
    /// too small then joins its contents, so the node after it can be shared again.
    fn copy_from_node(&mut self, node: &Arc<Node>, items: Range<usize>) {
        if items.len() == node.len() && node.is_half_full() && self.close_below(node.height()) {
            return self.add(node.clone());
        }
        match node.content() {
            Content::Piece(records) => self.extend(records, items),
            Content::Branch(branch) => {
                for (start, child) in branch.children().take_while(|&(start, _)| start < items.end)
                {
                    let from = items.start.saturating_sub(start);
                    if from < child.len() {
                        self.copy_from_node(child, from..child.len().min(items.end - start));
                    }
                }
            }
        }
    }

    /// Gathers all that waits below `height` into nodes of that height. False if too little waits.
    fn close_below(&mut self, height: usize) -> bool {
        if (1..self.most_items / 2).contains(&self.items.len()) {
            return false;
        }
        self.make_pieces();
        for below in 0..height {
            match self.nodes.get(below).map_or(0, Vec::len) {
                0 => {}
                waiting if waiting < MOST_CHILDREN / 2 => return false,
                _ => self.make_branches(below),
            }
        }
        true
    }

    #[inline]
    fn make_room(&mut self) {
        if self.items.len() >= MOST_WAITING_PIECES * self.most_items {
            self.make_pieces();
        }
    }

    fn make_pieces(&mut self) {
        for rows in even_ranges(self.items.len(), self.most_items) {
            let mut piece = Records::new(self.items.shape(), 0);
            piece.extend_from(&self.items, rows);
            self.add(Node::piece(piece));
        }
        self.items.resize(0);
    }

    fn make_branches(&mut self, child_height: usize) {
        let mut children = mem::take(&mut self.nodes[child_height]).into_iter();
        for range in even_ranges(children.len(), MOST_CHILDREN) {
            self.add(Node::branch(children.by_ref().take(range.len())));
        }
    }

    fn add(&mut self, node: Arc<Node>) {
        let height = node.height();
        self.nodes.resize_with(self.nodes.len().max(height + 1), Vec::new);
        self.nodes[height].push(node);
    }
}

impl std::fmt::Debug for ListBuilder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ListBuilder").field("shape", &self.items.shape()).finish_non_exhaustive()
    }
}

/// Cuts `0..len` into the fewest parts of up to `most`, as nearly equal as can be.
fn even_ranges(len: usize, most: usize) -> impl Iterator<Item = Range<usize>> {
    let parts = len.div_ceil(most);
    let start = move |part: usize| part * (len / parts) + part.min(len % parts);
    (0..parts).map(move |part| start(part)..start(part + 1))
}
