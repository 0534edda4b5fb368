//! Finding the edits that turn an old list into a new one.

use entity_core::extend::{List, Shape};

use super::cursor::Cursor;
use super::windows::{LONGEST_WINDOW, WindowIndex};

/// A match that has held for this many items is followed piece by piece, and not item by item.
const LONG_MATCH: usize = 8;

/// In a list of at least [`LONG_LIST`] items, an insertion or a removal of up to this many is found
/// by looking around. The index would pass over the whole list for it.
const NEARBY: usize = 16;
const LONG_LIST: usize = 1024;

/// One stretch of a new list: some items that are sent, and then some that are copied from
/// anywhere in the old list. Only a list's last edit may copy nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Edit {
    /// How many items are sent.
    pub(super) sent: usize,
    /// Where in the old list the copied items start.
    pub(super) copy_from: usize,
    /// How many items are copied.
    pub(super) copied: usize,
}

/// Finds edits greedily, in one pass over the new list.
pub(super) fn find(shape: Shape, old: &List, new: &List) -> Vec<Edit> {
    let mut matcher = Matcher::new(shape, old, new);
    let mut edits = Vec::new();
    let mut sent = 0;
    let mut old_at = 0;
    let mut new_at = 0;
    while new_at < new.len() {
        if let Some(found) = matcher.find(old_at, new_at, sent) {
            edits.push(Edit { sent, copy_from: found.old_at, copied: found.len });
            sent = 0;
            old_at = found.old_at + found.len;
            new_at += found.len;
        } else {
            sent += 1;
            old_at += 1;
            new_at += 1;
        }
    }
    if sent > 0 {
        edits.push(Edit { sent, copy_from: old_at, copied: 0 });
    }
    edits
}

/// Items of the old list that equal the next ones of the new list.
#[derive(Clone, Copy, Debug)]
struct Match {
    old_at: usize,
    len: usize,
}

/// Looks for parts of a new list in an old one.
struct Matcher<'a> {
    old: Cursor<'a>,
    new: Cursor<'a>,
    /// How many items in a row are worth a copy. Small items match by chance, so it takes several.
    window: usize,
    /// Made when it is first needed.
    index: Option<WindowIndex<'a>>,
}

impl<'a> Matcher<'a> {
    fn new(shape: Shape, old: &'a List, new: &'a List) -> Self {
        // A window is about four words, and an item that holds a list is always worth a copy.
        let item_words = (shape.words() + LONGEST_WINDOW * shape.lists()).max(1);
        let window = (LONGEST_WINDOW / item_words).max(1);
        Self { old: Cursor::new(old), new: Cursor::new(new), window, index: None }
    }

    /// A match worth copying for the new items from `new_at` on: at `old_at` if the old list goes on
    /// alike there, or else nearby, or else wherever their hash says. The last match ended `sent`
    /// items ago.
    fn find(&mut self, old_at: usize, new_at: usize, sent: usize) -> Option<Match> {
        let items_left = self.new.len() - new_at;
        let in_place = self.match_at(old_at, new_at);
        if in_place.len >= self.window.min(items_left) {
            return Some(in_place);
        }
        if sent <= NEARBY && self.old.len() >= LONG_LIST {
            let left_off = old_at - sent;
            // After a removal, the old list goes on a little later.
            if let Some(found) =
                (0..=NEARBY).find_map(|gone| self.long_match(left_off + gone, new_at))
            {
                return Some(found);
            }
            // After an insertion, the new one does.
            if (1..=NEARBY - sent).any(|added| self.long_match(left_off, new_at + added).is_some())
            {
                return None;
            }
        }
        let window_fits = self.window <= items_left && self.window <= self.old.len();
        if !window_fits || self.is_lone_change(old_at, new_at) {
            return None;
        }
        let moved_from = self.look_up(new_at)?;
        let moved = self.match_at(moved_from, new_at);
        // Different items can have the same hash.
        if moved.len >= self.window { Some(moved) } else { None }
    }

    fn match_at(&mut self, old_at: usize, new_at: usize) -> Match {
        let pairs = (old_at..self.old.len()).zip(new_at..self.new.len()).take(LONG_MATCH);
        let mut len =
            pairs.take_while(|&(old, new)| self.old.row(old) == self.new.row(new)).count();
        if len == LONG_MATCH {
            len += self.old.list().matching_len(old_at + len, self.new.list(), new_at + len);
        }
        Match { old_at, len }
    }

    fn long_match(&mut self, old_at: usize, new_at: usize) -> Option<Match> {
        Some(self.match_at(old_at, new_at)).filter(|found| found.len >= LONG_MATCH)
    }

    /// Whether the items after these two are equal, which suggests that nothing has moved.
    fn is_lone_change(&mut self, old_at: usize, new_at: usize) -> bool {
        old_at + 1 < self.old.len()
            && new_at + 1 < self.new.len()
            && self.old.row(old_at + 1) == self.new.row(new_at + 1)
    }

    /// Where the old list first has a window with the hash of the new list's at `new_at`.
    fn look_up(&mut self, new_at: usize) -> Option<usize> {
        let make_index = || WindowIndex::new(self.old.list(), self.new.list(), self.window);
        self.index.get_or_insert_with(make_index).look_up(new_at)
    }
}

#[cfg(test)]
mod tests {
    use entity_core::extend::Records;

    use super::*;

    fn edits(old: &[u32], new: &[u32]) -> Vec<Edit> {
        let [old, new] =
            [old, new].map(|items| Records::of(&items.to_vec()).row(0).lists[0].clone());
        find(Shape::new(1, 0), &old, &new)
    }

    fn edit(sent: usize, copy_from: usize, copied: usize) -> Edit {
        Edit { sent, copy_from, copied }
    }

    #[test]
    fn a_changed_item_is_the_only_one_sent() {
        let found = edits(&[1, 2, 3, 4, 5, 6, 7], &[1, 2, 3, 4, 50, 6, 7]);
        assert_eq!(found, [edit(0, 0, 4), edit(1, 5, 2)]);
    }

    #[test]
    fn a_queue_that_moves_on_sends_only_its_new_item() {
        assert_eq!(edits(&[1, 2, 3, 4, 5], &[2, 3, 4, 5, 6]), [edit(0, 1, 4), edit(1, 6, 0)]);
    }

    #[test]
    fn insertions_and_removals_in_a_long_list_send_only_the_new_items() {
        let old: Vec<u32> = (0..2_000).collect();
        let new = [&old[..500], &[9_000, 9_001, 9_002], &old[500..900], &old[905..]].concat();
        assert_eq!(edits(&old, &new), [edit(0, 0, 500), edit(3, 500, 400), edit(0, 905, 1_095)]);
    }

    #[test]
    fn swapped_halves_are_copied() {
        let found = edits(&[1, 2, 3, 4, 5, 6, 7, 8], &[5, 6, 7, 8, 1, 2, 3, 4]);
        assert_eq!(found, [edit(0, 4, 4), edit(0, 0, 4)]);
    }

    #[test]
    fn an_empty_list_has_nothing_to_copy_and_needs_no_edits() {
        assert_eq!(edits(&[], &[1, 2]), [edit(2, 2, 0)]);
        assert_eq!(edits(&[1, 2], &[]), []);
    }
}
