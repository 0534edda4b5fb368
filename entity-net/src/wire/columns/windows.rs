//! Where an old list first has a *window*, a few neighbouring items, of a new list.
//!
//! An index of every old window would take more memory than the list. So this one holds a batch of
//! new windows, and passes over the old list only until it meets the one that is asked for.

use std::collections::HashMap;
use std::ops::Range;

use entity_core::extend::List;

use super::cursor::Cursor;

pub(super) const LONGEST_WINDOW: usize = 4;

const FIRST_BATCH: usize = 64;
/// Each batch is this much larger than the last, so that even many changes take few passes.
const BATCH_GROWTH: usize = 16;
const FILTER_SLOTS_PER_WINDOW: usize = 16;

pub(super) struct WindowIndex<'a> {
    old: &'a List,
    new: &'a List,
    window: usize,
    /// Where the new windows of this batch start.
    batch: Range<usize>,
    /// The hash of each of them.
    hashes: Vec<u64>,
    /// By its hash, where the pass has first met each of them.
    places: HashMap<u64, Option<usize>>,
    /// By the top bits of a hash, whether it may be in `places`. Most are not, and this is quicker.
    filter: Vec<bool>,
    pass: Hashes<'a>,
}

impl<'a> WindowIndex<'a> {
    pub(super) fn new(old: &'a List, new: &'a List, window: usize) -> Self {
        let pass = Hashes::new(old, 0, window);
        Self {
            old,
            new,
            window,
            batch: 0..0,
            hashes: Vec::new(),
            places: HashMap::new(),
            filter: Vec::new(),
            pass,
        }
    }

    /// Where the old list first has a window with the hash of the new list's at `new_at`.
    pub(super) fn look_up(&mut self, new_at: usize) -> Option<usize> {
        if !self.batch.contains(&new_at) {
            self.start_batch(new_at);
        }
        let wanted = *self.hashes.get(new_at - self.batch.start)?;
        if let Some(place) = self.places[&wanted] {
            return Some(place);
        }
        for (old_at, hash) in &mut self.pass {
            if self.filter[slot(hash, &self.filter)]
                && let Some(place) = self.places.get_mut(&hash)
            {
                place.get_or_insert(old_at);
                if hash == wanted {
                    return Some(old_at);
                }
            }
        }
        None
    }

    fn start_batch(&mut self, start: usize) {
        let len = (self.batch.len() * BATCH_GROWTH).max(FIRST_BATCH).min(self.new.len() - start);
        self.batch = start..start + len;
        self.pass = Hashes::new(self.old, 0, self.window);
        self.filter = vec![false; (len * FILTER_SLOTS_PER_WINDOW).next_power_of_two()];
        self.places = HashMap::with_capacity(len);
        self.hashes = Vec::with_capacity(len);
        for (_, hash) in Hashes::new(self.new, start, self.window).take(len) {
            self.hashes.push(hash);
            let slot = slot(hash, &self.filter);
            self.filter[slot] = true;
            self.places.insert(hash, None);
        }
    }
}

#[inline]
fn slot(hash: u64, filter: &[bool]) -> usize {
    (hash >> (u64::BITS - filter.len().trailing_zeros())) as usize
}

/// The start and the hash of each window of a list in turn.
struct Hashes<'a> {
    items: Cursor<'a>,
    window: usize,
    /// The start of the next window.
    start: usize,
    /// Of all its items but the last.
    hash: u64,
    /// Their fingerprints, each at its index modulo the array's length.
    recent: [u64; LONGEST_WINDOW],
}

impl<'a> Hashes<'a> {
    /// How far a fingerprint turns for each later item in its window.
    const TURN: u32 = 17;

    fn new(list: &'a List, start: usize, window: usize) -> Self {
        let recent = [0; LONGEST_WINDOW];
        let mut hashes = Self { items: Cursor::new(list), window, start, hash: 0, recent };
        (start..list.len().min(start + window - 1)).for_each(|at| hashes.add(at));
        hashes
    }

    #[inline]
    fn add(&mut self, at: usize) {
        let fingerprint = self.items.row(at).fingerprint();
        self.recent[at % LONGEST_WINDOW] = fingerprint;
        self.hash = self.hash.rotate_left(Self::TURN) ^ fingerprint;
    }
}

impl Iterator for Hashes<'_> {
    type Item = (usize, u64);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let (start, others) = (self.start, self.window - 1);
        if start + others >= self.items.len() {
            return None;
        }
        self.add(start + others);
        let hash = self.hash;
        self.hash ^= self.recent[start % LONGEST_WINDOW].rotate_left(Self::TURN * others as u32);
        self.start += 1;
        Some((start, hash))
    }
}

#[cfg(test)]
mod tests {
    use entity_core::extend::Records;

    use super::*;

    #[test]
    fn each_window_is_found_where_it_first_occurs() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (window, kinds) in [(1, 900), (2, 30), (4, 5)] {
            let items = [700, 1500].map(|len| (0..len).map(|_| rng.u32(..kinds)).collect());
            let [old, new] = items.each_ref().map(Records::of::<Vec<u32>>);
            let mut index = WindowIndex::new(&old.row(0).lists[0], &new.row(0).lists[0], window);
            for (at, wanted) in items[1].windows(window).enumerate().filter(|_| rng.bool()) {
                let first = items[0].windows(window).position(|other| other == wanted);
                assert_eq!(index.look_up(at), first);
            }
        }
    }
}
