//! Finds the pieces of a list's earlier version among its new items, wherever they have moved.
//!
//! Pieces are tried in order, at the *shift* that held for the one before. Where that fails, the new
//! items are searched for some piece's *landmark*, which gives a new shift.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::node::{PIECE_BYTES, most_items};
use super::{List, ListBuilder};
use crate::value::{Records, Row};

/// A landmark is this fraction of a full piece.
const LANDMARKS_PER_PIECE: usize = 8;

pub(super) fn revise(old: &List, mut items: Records) -> List {
    if old.bytes() <= PIECE_BYTES {
        return List::new(items);
    }
    let pieces = pieces_of(old);
    let copies = Finder::new(&pieces, &items).find_all();
    share_inner_lists(&pieces, &copies, &mut items);
    if copies.is_empty() {
        return List::new(items);
    }
    let mut builder = ListBuilder::new(items.shape());
    let mut at = 0;
    for copy in copies {
        builder.extend(&items, at..copy.to);
        at = copy.end();
        builder.copy(old, copy.from);
    }
    builder.extend(&items, at..items.len());
    builder.finish()
}

#[derive(Clone, Copy)]
struct Piece<'a> {
    start: usize,
    records: &'a Records,
}

fn pieces_of(list: &List) -> Vec<Piece<'_>> {
    let mut end = 0;
    let pieces = list.pieces().map(|records| {
        end += records.len();
        Piece { start: end - records.len(), records }
    });
    pieces.collect()
}

/// Whole pieces of the old list, and the index of the first new item that equals theirs.
struct Copied {
    from: Range<usize>,
    to: usize,
}

impl Copied {
    fn end(&self) -> usize {
        self.to + self.from.len()
    }
}

/// What a piece is recognized by: the items from its first two neighbours that differ, and the
/// length of the run of equal items that ends there. In a map that is mostly empty, the run is all
/// that tells one place from another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Landmark {
    hash: u64,
    piece: usize,
    /// Where in the piece the second of those neighbours is.
    offset: usize,
}

/// Where an old piece is among the new items. One past the last piece is at their end.
#[derive(Clone, Copy)]
struct Alignment {
    piece: usize,
    at: usize,
}

struct Finder<'a> {
    pieces: &'a [Piece<'a>],
    items: &'a Records,
    landmark_len: usize,
    /// Sorted. Made when first needed.
    landmarks: OnceCell<Vec<Landmark>>,
    copies: Vec<Copied>,
}

impl<'a> Finder<'a> {
    fn new(pieces: &'a [Piece<'a>], items: &'a Records) -> Self {
        let landmark_len = (most_items(items.shape()) / LANDMARKS_PER_PIECE).max(1);
        Self { pieces, items, landmark_len, landmarks: OnceCell::new(), copies: Vec::new() }
    }

    fn find_all(mut self) -> Vec<Copied> {
        let end = Alignment { piece: self.pieces.len(), at: self.items.len() };
        let mut next = Alignment { piece: 0, at: 0 };
        while next.at < end.at {
            if self.holds(next) {
                self.keep(next);
                next = self.after(next);
            } else {
                let found = self.search(next).unwrap_or(end);
                self.fill(next.at..found.at, &[self.shift(found), self.shift(next), 0]);
                next = found;
            }
        }
        self.copies
    }

    fn holds(&self, alignment: Alignment) -> bool {
        self.pieces.get(alignment.piece).is_some_and(|Piece { records, .. }| {
            let rows = alignment.at..alignment.at + records.len();
            rows.end <= self.items.len() && self.items.span(rows) == records.flat()
        })
    }

    fn after(&self, Alignment { piece, at }: Alignment) -> Alignment {
        Alignment { piece: piece + 1, at: at + self.pieces[piece].records.len() }
    }

    fn shift(&self, alignment: Alignment) -> isize {
        let last = self.pieces[self.pieces.len() - 1];
        let start =
            self.pieces.get(alignment.piece).map_or(last.start + last.records.len(), |it| it.start);
        alignment.at as isize - start as isize
    }

    fn keep(&mut self, alignment: Alignment) {
        let Piece { start, records } = self.pieces[alignment.piece];
        let from = start..start + records.len();
        match self.copies.last_mut() {
            Some(last) if last.from.end == start && last.end() == alignment.at => {
                last.from.end = from.end;
            }
            _ => self.copies.push(Copied { from, to: alignment.at }),
        }
    }

    /// Keeps the pieces that are in `gap` at the first of `shifts`, and tries the others between them.
    fn fill(&mut self, gap: Range<usize>, shifts: &[isize]) {
        let [shift, others @ ..] = shifts else { return };
        let moved = |piece: &Piece<'_>| piece.start as isize + shift;
        let first = self.pieces.partition_point(|piece| moved(piece) < gap.start as isize);
        let mut filled = gap.start;
        for piece in first..self.pieces.len() {
            let alignment = Alignment { piece, at: moved(&self.pieces[piece]) as usize };
            let end = self.after(alignment).at;
            if end > gap.end {
                break;
            }
            if self.holds(alignment) {
                self.fill(filled..alignment.at, others);
                self.keep(alignment);
                filled = end;
            }
        }
        self.fill(filled..gap.end, others);
    }

    /// Some piece that is among the new items, no earlier than the place where one was `missed`.
    fn search(&self, missed: Alignment) -> Option<Alignment> {
        // Most often the piece was edited in place.
        if let Some(following) = self.pieces.get(missed.piece + 1)
            && self.holds(self.after(missed))
            && first_difference(following.records).is_some()
        {
            return Some(self.after(missed));
        }
        // Ever longer leaps keep a list that is all new cheap. `fill` recovers what they pass over.
        let tries_per_leap = 2 * most_items(self.items.shape());
        let mut tries = 0;
        let mut at = missed.at + 1;
        while at < self.items.len() {
            if self.items.row(at - 1) != self.items.row(at) {
                if let Some(found) = self.recognize(at, missed) {
                    return Some(found);
                }
                tries += 1;
                if tries % tries_per_leap == 0 {
                    at += (at - missed.at) / 2;
                }
            }
            at += 1;
        }
        None
    }

    /// The piece whose landmark is at this new item. Of several, the next in the old order is tried.
    fn recognize(&self, at: usize, missed: Alignment) -> Option<Alignment> {
        let landmarks = self.landmarks.get_or_init(|| self.make_landmarks());
        let run = run_length((0..at).rev().map(|at| self.items.row(at)));
        let hash = self.landmark_hash(self.items, at, run)?;
        let from = |piece| {
            let index = landmarks.partition_point(|it| (it.hash, it.piece) < (hash, piece));
            landmarks.get(index).filter(|it| it.hash == hash)
        };
        let first = from(0)?;
        let candidates = [from(missed.piece), from(missed.piece + 1), Some(first)];
        candidates.into_iter().flatten().find_map(|landmark| {
            let alignment =
                Alignment { piece: landmark.piece, at: at.checked_sub(landmark.offset)? };
            (alignment.at >= missed.at && self.holds(alignment)).then_some(alignment)
        })
    }

    fn make_landmarks(&self) -> Vec<Landmark> {
        let landmarks = self.pieces.iter().enumerate().filter_map(|(piece, it)| {
            let offset = first_difference(it.records)?;
            let earlier =
                self.pieces[..piece].iter().rev().map(|it| (it.records, it.records.len()));
            let stretches = [(it.records, offset)].into_iter().chain(earlier);
            let run = run_length(
                stretches.flat_map(|(records, end)| (0..end).rev().map(|at| records.row(at))),
            );
            Some(Landmark { hash: self.landmark_hash(it.records, offset, run)?, piece, offset })
        });
        let mut landmarks: Vec<_> = landmarks.collect();
        landmarks.sort_unstable();
        landmarks
    }

    /// `None` if the landmark would go past the last row.
    fn landmark_hash(&self, records: &Records, offset: usize, run: usize) -> Option<u64> {
        let rows = offset - 1..offset + self.landmark_len;
        (rows.end <= records.len()).then(|| records.span(rows).fingerprint() ^ run as u64)
    }
}

/// How many rows equal the first before one does not.
fn run_length<'a>(mut rows: impl Iterator<Item = Row<'a>>) -> usize {
    rows.next().map_or(0, |first| 1 + rows.take_while(|&row| row == first).count())
}

/// The first row that is unlike the one before it.
fn first_difference(records: &Records) -> Option<usize> {
    (1..records.len()).find(|&at| records.row(at - 1) != records.row(at))
}

/// An item that moved was written over another, so its inner lists were built anew. Where it is in
/// no copied piece, this gives it the old ones back.
fn share_inner_lists(pieces: &[Piece<'_>], copies: &[Copied], items: &mut Records) {
    let (row_lists, len) = (items.shape().lists(), items.len());
    if row_lists == 0 {
        return;
    }
    let old_lists = OnceCell::new();
    let starts = [0].into_iter().chain(copies.iter().map(Copied::end));
    let ends = copies.iter().map(|copy| copy.to).chain([len]);
    for (start, end) in starts.zip(ends) {
        for list in &mut items.flat_mut().lists[start * row_lists..end * row_lists] {
            if list.0.as_ref().is_none_or(|root| Arc::strong_count(root) > 1) {
                continue;
            }
            let old_lists: &HashMap<_, _> = old_lists.get_or_init(|| {
                let lists = uncopied(pieces, copies).flat_map(|piece| piece.flat().lists);
                lists.map(|list| (list.fingerprint(), list)).collect()
            });
            if let Some(&old) = old_lists.get(&list.fingerprint()).filter(|&&old| old == list) {
                list.clone_from(old);
            }
        }
    }
}

fn uncopied<'a>(pieces: &[Piece<'a>], copies: &[Copied]) -> impl Iterator<Item = &'a Records> {
    let mut is_copied = vec![false; pieces.len()];
    for copy in copies {
        let index_of = |start| pieces.partition_point(|piece| piece.start < start);
        is_copied[index_of(copy.from.start)..index_of(copy.from.end)].fill(true);
    }
    pieces.iter().zip(is_copied).filter(|(_, is_copied)| !is_copied).map(|(piece, _)| piece.records)
}
