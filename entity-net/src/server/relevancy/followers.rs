//! Whether one client sees the entities that follow their parents, so that a chain is walked once.

use crate::bit_set::BitSet;

/// The answers so far. Entities are named by index.
#[derive(Debug, Default)]
pub(super) struct Followers {
    /// Those that were asked about. The first `settled` of them have their answer.
    asked: Vec<u32>,
    settled: usize,
    is_settled: BitSet,
    is_seen: BitSet,
}

impl Followers {
    pub(super) fn clear(&mut self) {
        for index in self.asked.drain(..) {
            self.is_settled.set(index, false);
        }
        self.settled = 0;
    }

    pub(super) fn answer(&self, index: u32) -> Option<bool> {
        self.is_settled.contains(index).then(|| self.is_seen.contains(index))
    }

    /// Has an entity wait for the next answer.
    pub(super) fn ask(&mut self, index: u32) {
        self.asked.push(index);
    }

    /// Answers for all that wait.
    #[inline]
    pub(super) fn settle(&mut self, is_seen: bool) {
        for &index in &self.asked[self.settled..] {
            self.is_settled.set(index, true);
            self.is_seen.set(index, is_seen);
        }
        self.settled = self.asked.len();
    }
}
