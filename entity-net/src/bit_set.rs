//! A set of small numbers.

/// A set of small numbers, which grows to hold the largest.
#[derive(Clone, Debug, Default)]
pub(crate) struct BitSet(Vec<u64>);

impl BitSet {
    #[inline]
    pub(crate) fn contains(&self, number: u32) -> bool {
        self.0.get(number as usize / 64).is_some_and(|word| word >> (number % 64) & 1 == 1)
    }

    /// Adds or removes a number, and tells whether that changed the set.
    #[inline]
    pub(crate) fn set(&mut self, number: u32, member: bool) -> bool {
        if self.contains(number) == member {
            return false;
        }
        let word = number as usize / 64;
        if self.0.len() <= word {
            self.0.resize(word + 1, 0);
        }
        self.0[word] ^= 1 << (number % 64);
        true
    }
}
