//! Which entities are *dirty*: new, or handed out as `&mut`. The rest are never compared.

use std::mem;

use super::bit_set::BitSet;

/// A party that asks which entities are dirty. Each has a set of its own, which it empties by
/// reading it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum DirtyReader {
    /// The `#[on_change]` hooks.
    ChangeHooks,
    /// The extension that calls [`changed`](crate::extend::changed).
    Extension,
    /// The `#[on_timer]` hooks, which remember their earliest deadlines.
    Timers,
}

impl DirtyReader {
    const COUNT: usize = 3;
}

/// The dirty cells of one column, for one reader.
#[derive(Clone, Debug, Default)]
struct DirtySet {
    /// Whether every cell is dirty, which lets a step loop mark its column at no cost.
    all: bool,
    /// False if `cells` is known to be empty.
    any: bool,
    cells: BitSet,
}

impl DirtySet {
    #[inline]
    fn insert(&mut self, cell: usize) {
        self.cells.insert(cell);
        self.any = true;
    }

    #[inline]
    fn drain(&mut self, len: usize, visit: impl FnMut(usize)) {
        let all = mem::take(&mut self.all);
        let any = mem::take(&mut self.any);
        if all {
            self.cells.clear();
            (0..len).for_each(visit);
        } else if any {
            self.cells.drain(visit);
        }
    }

    fn retain(&mut self, len: usize, keep: impl Fn(usize) -> bool) {
        if !self.any {
            return;
        }
        let mut new_cell = 0;
        for old_cell in 0..len {
            let dirty = self.cells.remove(old_cell);
            if keep(old_cell) {
                if dirty {
                    self.cells.insert(new_cell);
                }
                new_cell += 1;
            }
        }
    }
}

/// The dirty cells of one column, for each reader that has asked to be told.
#[derive(Clone, Debug, Default)]
pub(super) struct DirtyCells {
    by_reader: [Option<DirtySet>; DirtyReader::COUNT],
    /// Empty, unless a reader's set has been [set aside](Self::set_aside).
    aside: DirtySet,
}

impl DirtyCells {
    pub(super) fn track_for(&mut self, reader: DirtyReader) {
        self.by_reader[reader as usize].get_or_insert_default();
    }

    #[inline]
    pub(super) fn mark(&mut self, cell: usize) {
        for set in self.by_reader.iter_mut().flatten() {
            set.insert(cell);
        }
    }

    #[inline]
    pub(super) fn mark_for(&mut self, reader: DirtyReader, cell: usize) {
        if let Some(set) = &mut self.by_reader[reader as usize] {
            set.insert(cell);
        }
    }

    #[inline]
    pub(super) fn mark_all(&mut self) {
        for set in self.by_reader.iter_mut().flatten() {
            set.all = true;
        }
    }

    /// Whether every cell is known to be dirty for `reader`. If so, this empties its set.
    pub(super) fn take_all(&mut self, reader: DirtyReader) -> bool {
        let is_all = self.by_reader[reader as usize].as_ref().is_some_and(|set| set.all);
        if is_all {
            self.drain(reader, 0, |_| ());
        }
        is_all
    }

    /// Visits a reader's dirty cells in order, in a column of `len` cells, and empties its set.
    #[inline]
    pub(super) fn drain(&mut self, reader: DirtyReader, len: usize, visit: impl FnMut(usize)) {
        if let Some(set) = &mut self.by_reader[reader as usize] {
            set.drain(len, visit);
        }
    }

    /// Gives a reader an empty set for a while. A reader of its own would slow every write.
    pub(super) fn set_aside(&mut self, reader: DirtyReader) {
        if let Some(set) = &mut self.by_reader[reader as usize] {
            mem::swap(set, &mut self.aside);
        }
    }

    /// Gives the reader its set back, and adds and visits the cells that became dirty meanwhile.
    pub(super) fn bring_back(
        &mut self,
        reader: DirtyReader,
        len: usize,
        mut visit: impl FnMut(usize),
    ) {
        let Some(set) = &mut self.by_reader[reader as usize] else { return };
        mem::swap(set, &mut self.aside);
        self.aside.drain(len, |cell| {
            set.insert(cell);
            visit(cell);
        });
    }

    /// Follows a column of `len` cells that drops those that `keep` rejects.
    pub(super) fn retain(&mut self, len: usize, keep: impl Fn(usize) -> bool + Copy) {
        for set in self.by_reader.iter_mut().flatten() {
            set.retain(len, keep);
        }
    }
}
