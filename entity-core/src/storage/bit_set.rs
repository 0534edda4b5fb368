//! A set of small numbers.

/// A set of small numbers, one bit for each. It grows to hold the largest.
#[derive(Clone, Debug, Default)]
pub(super) struct BitSet {
    words: Vec<u64>,
}

impl BitSet {
    #[inline]
    pub(super) fn insert(&mut self, number: usize) {
        if self.words.len() <= number / 64 {
            self.words.resize(number / 64 + 1, 0);
        }
        self.words[number / 64] |= 1 << (number % 64);
    }

    /// Removes `number`, and tells whether it was there.
    pub(super) fn remove(&mut self, number: usize) -> bool {
        let Some(word) = self.words.get_mut(number / 64) else { return false };
        let bit = 1 << (number % 64);
        let was_there = *word & bit != 0;
        *word &= !bit;
        was_there
    }

    pub(super) fn clear(&mut self) {
        self.words.fill(0);
    }

    /// Removes the lowest number. The caller knows that there is none below `lower_bound`.
    #[inline]
    pub(super) fn pop_lowest(&mut self, lower_bound: usize) -> Option<usize> {
        let mut index = lower_bound / 64;
        while let Some(word) = self.words.get_mut(index) {
            if *word != 0 {
                return Some(index * 64 + pop_lowest_bit(word));
            }
            index += 1;
        }
        None
    }

    /// Visits the numbers from the lowest up, and empties the set.
    #[inline]
    pub(super) fn drain(&mut self, mut visit: impl FnMut(usize)) {
        for (index, word) in self.words.iter_mut().enumerate() {
            while *word != 0 {
                // A number leaves only after its visit, so that a panic does not lose it.
                visit(index * 64 + word.trailing_zeros() as usize);
                pop_lowest_bit(word);
            }
        }
    }
}

#[inline]
fn pop_lowest_bit(word: &mut u64) -> usize {
    let bit = word.trailing_zeros() as usize;
    *word &= *word - 1;
    bit
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_leave_from_the_lowest_up() {
        let mut set = BitSet::default();
        for number in [200, 3, 64, 63] {
            set.insert(number);
        }
        assert_eq!(set.pop_lowest(0), Some(3));
        assert!(set.remove(64));
        assert!(!set.remove(1000));
        let mut rest = Vec::new();
        set.drain(|number| rest.push(number));
        assert_eq!(rest, [63, 200]);
        assert_eq!(set.pop_lowest(0), None);
    }
}
