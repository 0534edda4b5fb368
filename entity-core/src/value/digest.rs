//! Hashes of rows and lists, which come out the same from a value as from its flattened form.

use std::cmp::Ordering;

use super::Row;

/// Keys sort by this many words, so that near keys are neighbours, and then by their hash.
const LEADING_WORDS: usize = 8;

#[inline]
fn mix(hash: u64, next: u64) -> u64 {
    (hash.rotate_left(26) ^ next).wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

/// A hash of an index. Two sets of indices whose hashes have the same sum are all but surely equal.
#[inline]
pub(super) fn scramble(index: usize) -> u64 {
    mix(mix(mix(0, index as u64), 0), 0)
}

/// Hashes a row. Words and lists are kept apart, since a value writes them in mixed order.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct RowHash {
    words: u64,
    lists: u64,
}

impl RowHash {
    #[inline]
    pub(super) fn add_word(&mut self, word: u32) {
        self.words = mix(self.words, word.into());
    }

    #[inline]
    pub(super) fn add_list(&mut self, hash: ListHash) {
        self.lists = mix(self.lists, hash.0);
    }

    #[inline]
    pub(super) fn finish(self) -> u64 {
        self.words ^ self.lists.rotate_left(32)
    }
}

/// Hashes a list as a polynomial of its items, so it does not matter how they are cut into pieces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct ListHash(u64);

impl ListHash {
    const BASE: u64 = 0xD134_2543_DE82_EF95;

    #[inline]
    pub(super) fn add_item(&mut self, fingerprint: u64) {
        self.0 = self.0.wrapping_mul(Self::BASE).wrapping_add(fingerprint ^ 1);
    }

    /// Adds `len` items by their own hash.
    pub(super) fn add_items(&mut self, hash: Self, len: usize) {
        self.0 = self.0.wrapping_mul(Self::BASE.wrapping_pow(len as u32)).wrapping_add(hash.0);
    }
}

/// Enough of a value to tell where it sorts among rows, taken without flattening it.
#[derive(Debug, Default)]
pub(super) struct Digest {
    leading: [u32; LEADING_WORDS],
    words: usize,
    hash: RowHash,
}

impl Digest {
    #[inline]
    pub(super) fn add_word(&mut self, word: u32) {
        if let Some(place) = self.leading.get_mut(self.words) {
            *place = word;
        }
        self.words += 1;
        self.hash.add_word(word);
    }

    #[inline]
    pub(super) fn add_list(&mut self, hash: ListHash) {
        self.hash.add_list(hash);
    }

    /// What [`Row::fingerprint`] would give for the value.
    #[inline]
    pub(super) fn fingerprint(&self) -> u64 {
        self.hash.finish()
    }

    /// How `row` sorts against the value, which has its shape.
    #[inline]
    pub(super) fn order_of(&self, row: Row<'_>) -> Ordering {
        let words = leading_words(row);
        let order = words.cmp(&self.leading[..words.len()]);
        order.then_with(|| row.fingerprint().cmp(&self.fingerprint()))
    }

    /// The same order, between two rows.
    #[inline]
    pub(super) fn order_of_rows(a: Row<'_>, b: Row<'_>) -> Ordering {
        leading_words(a).cmp(leading_words(b)).then_with(|| a.fingerprint().cmp(&b.fingerprint()))
    }
}

#[inline]
fn leading_words(row: Row<'_>) -> &[u32] {
    &row.words[..row.words.len().min(LEADING_WORDS)]
}
