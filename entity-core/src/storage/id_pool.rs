//! The freed indices that wait to be used again.

use super::bit_set::BitSet;

/// Freed indices. The lowest goes first, so that an id does not depend on the order of earlier
/// removals.
#[derive(Clone, Debug, Default)]
pub(super) struct IdPool {
    free: BitSet,
    /// No free index is below this one.
    lower_bound: usize,
}

impl IdPool {
    #[inline]
    pub(super) fn put(&mut self, index: usize) {
        self.free.insert(index);
        self.lower_bound = self.lower_bound.min(index);
    }

    #[inline]
    pub(super) fn take_lowest(&mut self) -> Option<usize> {
        let lowest = self.free.pop_lowest(self.lower_bound);
        self.lower_bound = lowest.unwrap_or(usize::MAX);
        lowest
    }
}
