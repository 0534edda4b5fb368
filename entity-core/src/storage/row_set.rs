//! Which entities have handed out `&mut`, so that the rest are never compared.

/// A set of rows that can also be "all of them" at no cost.
#[derive(Debug, Default)]
pub(crate) struct RowSet {
    all: bool,
    some: bool,
    bits: Vec<u64>,
}

impl RowSet {
    #[inline]
    pub(crate) fn insert(&mut self, row: usize) {
        if self.bits.len() <= row / 64 {
            self.bits.resize(row / 64 + 1, 0);
        }
        self.bits[row / 64] |= 1 << (row % 64);
        self.some = true;
    }

    /// Visits the rows below `len` in order, and empties the set.
    #[inline]
    pub(crate) fn drain(&mut self, len: usize, mut visit: impl FnMut(usize)) {
        let (all, some) = (std::mem::take(&mut self.all), std::mem::take(&mut self.some));
        if all {
            self.bits.fill(0);
            (0..len).for_each(visit);
        } else if some {
            for (index, word) in self.bits.iter_mut().enumerate() {
                while *word != 0 {
                    visit(index * 64 + word.trailing_zeros() as usize);
                    *word &= *word - 1;
                }
            }
        }
    }

    /// Follows a column that has dropped the rows that `keep` rejects.
    fn retain(&mut self, len: usize, keep: impl Fn(usize) -> bool) {
        if !self.some {
            return;
        }
        let mut kept = 0;
        for row in 0..len.min(self.bits.len() * 64) {
            let bit = self.bits[row / 64] >> (row % 64) & 1;
            self.bits[row / 64] &= !(1 << (row % 64));
            if keep(row) {
                self.bits[kept / 64] |= bit << (kept % 64);
                kept += 1;
            }
        }
    }
}

/// The rows of a class that may have changed, once for each party that wants to know.
#[derive(Debug, Default)]
pub(crate) struct Tracking {
    /// For change hooks.
    pub(crate) watched: Option<RowSet>,
    /// For the extension that keeps the journal.
    pub(crate) journaled: Option<RowSet>,
}

impl Tracking {
    #[inline]
    pub(crate) fn touch(&mut self, row: usize) {
        self.sets().for_each(|set| set.insert(row));
    }

    #[inline]
    pub(crate) fn touch_all(&mut self) {
        self.sets().for_each(|set| set.all = true);
    }

    pub(crate) fn retain(&mut self, len: usize, keep: impl Fn(usize) -> bool + Copy) {
        self.sets().for_each(|set| set.retain(len, keep));
    }

    #[inline]
    fn sets(&mut self) -> impl Iterator<Item = &mut RowSet> {
        self.watched.iter_mut().chain(&mut self.journaled)
    }
}
