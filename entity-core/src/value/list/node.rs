//! The tree that holds a list's pieces.

use std::cmp::Ordering;
use std::ptr;
use std::sync::{Arc, OnceLock};

use crate::value::digest::ListHash;
use crate::value::{List, Records, Row, RowMut, Shape};

/// The most that a piece's items take. An edit copies about this much.
pub(super) const PIECE_BYTES: usize = 1024;
pub(super) const MOST_CHILDREN: usize = 32;

/// The bytes of one item, without those of the lists inside it.
#[inline]
pub(super) fn item_size(shape: Shape) -> usize {
    (shape.words() * size_of::<u32>() + shape.lists() * size_of::<List>()).max(1)
}

/// How many items fit in a piece.
#[inline]
pub(super) fn most_items(shape: Shape) -> usize {
    (PIECE_BYTES / item_size(shape)).max(2)
}

/// One or more items, with what is computed from them once.
pub(super) struct Node {
    hash: ListHash,
    len: usize,
    /// With the lists inside them.
    item_bytes: usize,
    depth: usize,
    content: Content,
    /// The key of its first conversion, and the result.
    converted: OnceLock<(u64, Arc<Node>)>,
}

pub(super) enum Content {
    Piece(Records),
    Branch(Branch),
}

/// Nodes of one height, in order.
pub(super) struct Branch {
    children: Box<[Child]>,
    height: usize,
    /// Only for [`List::items`].
    flattened: OnceLock<Box<Records>>,
}

struct Child {
    /// The index of its first item within the branch.
    start: usize,
    node: Arc<Node>,
}

impl Branch {
    /// Each child, after the index of its first item.
    pub(super) fn children(&self) -> impl ExactSizeIterator<Item = (usize, &Arc<Node>)> {
        self.children.iter().map(|child| (child.start, &child.node))
    }

    fn child_at(&self, index: usize) -> &Child {
        &self.children[self.children.partition_point(|child| child.start <= index) - 1]
    }
}

impl Node {
    pub(super) fn piece(records: Records) -> Arc<Self> {
        let mut hash = ListHash::default();
        records.rows().for_each(|row| hash.add_item(row.fingerprint()));
        let inner = || records.flat().lists.iter();
        let own_bytes = item_size(records.shape()) * records.len();
        Arc::new(Self {
            hash,
            len: records.len(),
            item_bytes: inner().map(List::bytes).fold(own_bytes, usize::saturating_add),
            depth: 1 + inner().map(List::depth).max().unwrap_or(0),
            content: Content::Piece(records),
            converted: OnceLock::new(),
        })
    }

    pub(super) fn branch(nodes: impl ExactSizeIterator<Item = Arc<Self>>) -> Arc<Self> {
        let mut children = Vec::with_capacity(nodes.len());
        let mut hash = ListHash::default();
        let (mut len, mut item_bytes, mut depth) = (0, 0_usize, 0);
        for node in nodes {
            let start = len;
            hash.add_items(node.hash, node.len);
            len += node.len;
            item_bytes = item_bytes.saturating_add(node.item_bytes);
            depth = depth.max(node.depth);
            children.push(Child { start, node });
        }
        let height = children[0].node.height() + 1;
        let branch = Branch { children: children.into(), height, flattened: OnceLock::new() };
        let content = Content::Branch(branch);
        Arc::new(Self { hash, len, item_bytes, depth, content, converted: OnceLock::new() })
    }

    #[inline]
    pub(super) fn hash(&self) -> ListHash {
        self.hash
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn item_bytes(&self) -> usize {
        self.item_bytes
    }

    pub(super) fn depth(&self) -> usize {
        self.depth
    }

    pub(super) fn content(&self) -> &Content {
        &self.content
    }

    /// 0 for a piece.
    pub(super) fn height(&self) -> usize {
        match &self.content {
            Content::Piece(_) => 0,
            Content::Branch(branch) => branch.height,
        }
    }

    /// Whether it and all nodes below it are. Only those that hold a list's last item may not be.
    pub(super) fn is_half_full(&self) -> bool {
        match &self.content {
            Content::Piece(records) => records.len() >= most_items(records.shape()) / 2,
            Content::Branch(Branch { children, .. }) => {
                children.len() >= MOST_CHILDREN / 2
                    && children[children.len() - 1].node.is_half_full()
            }
        }
    }

    #[inline]
    pub(super) fn piece_at(&self, index: usize) -> (&Records, usize) {
        let (mut node, mut start) = (self, 0);
        loop {
            match &node.content {
                Content::Piece(records) => return (records, start),
                Content::Branch(branch) => {
                    let child = branch.child_at(index - start);
                    (node, start) = (&child.node, start + child.start);
                }
            }
        }
    }

    #[inline]
    fn first_piece(&self) -> &Records {
        let mut node = self;
        loop {
            match &node.content {
                Content::Piece(records) => return records,
                Content::Branch(branch) => node = &branch.children[0].node,
            }
        }
    }

    pub(super) fn flattened(&self) -> &Records {
        match &self.content {
            Content::Piece(records) => records,
            Content::Branch(branch) => branch.flattened.get_or_init(|| {
                let mut items = Records::new(self.first_piece().shape(), 0);
                while items.len() < self.len {
                    let (piece, _) = self.piece_at(items.len());
                    items.extend_from(piece, 0..piece.len());
                }
                Box::new(items)
            }),
        }
    }

    pub(super) fn matching_len(&self, start: usize, other: &Self, other_start: usize) -> usize {
        let mut len = 0;
        while start + len < self.len && other_start + len < other.len {
            match self.matching_stretch(start + len, other, other_start + len) {
                0 => break,
                stretch => len += stretch,
            }
        }
        len
    }

    /// As [`matching_len`](Self::matching_len), but only to the end of one shared node or one piece.
    fn matching_stretch(&self, at: usize, other: &Self, other_at: usize) -> usize {
        if ptr::eq(self, other) && at == other_at {
            return self.len - at;
        }
        match (&self.content, &other.content) {
            (Content::Piece(ours), Content::Piece(theirs)) => {
                let pairs = (at..self.len).zip(other_at..other.len);
                pairs.take_while(|&(at, other_at)| ours.row(at) == theirs.row(other_at)).count()
            }
            (Content::Branch(branch), _) if branch.height >= other.height() => {
                let child = branch.child_at(at);
                child.node.matching_stretch(at - child.start, other, other_at)
            }
            _ => other.matching_stretch(other_at, self, at),
        }
    }

    pub(super) fn search(&self, order: impl Fn(Row<'_>) -> Ordering) -> Option<(usize, Row<'_>)> {
        match &self.content {
            Content::Branch(Branch { children, .. }) => {
                let is_reached = |child: &Child| order(child.node.first_piece().row(0)).is_le();
                let child = &children[children[1..].partition_point(is_reached)];
                child.node.search(order).map(|(index, row)| (child.start + index, row))
            }
            Content::Piece(records) => {
                let (mut index, mut left) = (0, records.len());
                while left > 1 {
                    let middle = index + left / 2;
                    let is_reached = order(records.row(middle)).is_le();
                    index = std::hint::select_unpredictable(is_reached, middle, index);
                    left -= left / 2;
                }
                order(records.row(index)).is_eq().then(|| (index, records.row(index)))
            }
        }
    }

    pub(super) fn converted(&self, key: u64, convert: &dyn Fn(RowMut<'_>)) -> Arc<Self> {
        if let Some((_, known)) = self.converted.get().filter(|(known, _)| *known == key) {
            return known.clone();
        }
        let converted = match &self.content {
            Content::Piece(records) => {
                let mut records = records.clone();
                convert(records.flat_mut());
                Self::piece(records)
            }
            Content::Branch(branch) => {
                Self::branch(branch.children().map(|(_, child)| child.converted(key, convert)))
            }
        };
        self.converted.get_or_init(|| (key, converted.clone()));
        converted
    }

    pub(super) fn unshared_bytes(self: &Arc<Self>) -> usize {
        if Arc::strong_count(self) > 1 {
            return 0;
        }
        let content = match &self.content {
            Content::Piece(records) => {
                let inner: usize = records.flat().lists.iter().map(List::unshared_bytes).sum();
                records.heap_bytes() + inner
            }
            Content::Branch(branch) => {
                let below: usize = branch.children().map(|(_, child)| child.unshared_bytes()).sum();
                size_of_val(&*branch.children) + below
            }
        };
        let counts = 2 * size_of::<usize>();
        counts + size_of::<Self>() + content
    }
}

/// By the items, however they are cut into pieces.
impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        if self.hash != other.hash || self.len != other.len {
            return false;
        }
        match (&self.content, &other.content) {
            (Content::Piece(ours), Content::Piece(theirs)) => ours == theirs,
            _ => self.matching_len(0, other, 0) == self.len,
        }
    }
}

impl Eq for Node {}
