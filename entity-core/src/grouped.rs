//! An ordered map that is compiled once for all of its uses.
//!
//! Each pair of types that a `BTreeMap` is used with adds about 2% to this crate's build time. So
//! the side tables turn their keys and values into words, and share one.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use slotmap::{DefaultKey, Key, KeyData};

use crate::{ClassId, EntityId};

/// A value that fits in 64 bits. Keys are in the order of their words.
pub(crate) trait Word: Copy {
    fn to_word(self) -> u64;
    /// Undoes [`to_word`](Self::to_word).
    fn from_word(word: u64) -> Self;
}

impl Word for () {
    #[inline]
    fn to_word(self) -> u64 {
        0
    }

    #[inline]
    fn from_word(_: u64) {}
}

impl Word for u64 {
    #[inline]
    fn to_word(self) -> u64 {
        self
    }

    #[inline]
    fn from_word(word: u64) -> Self {
        word
    }
}

impl Word for ClassId {
    #[inline]
    fn to_word(self) -> u64 {
        u64::from(self.0)
    }

    #[inline]
    fn from_word(word: u64) -> Self {
        Self(word as u16)
    }
}

impl Word for EntityId {
    #[inline]
    fn to_word(self) -> u64 {
        self.to_bits()
    }

    #[inline]
    fn from_word(word: u64) -> Self {
        Self::from_bits(word).expect("the word was made from an id")
    }
}

impl Word for DefaultKey {
    #[inline]
    fn to_word(self) -> u64 {
        self.data().as_ffi()
    }

    #[inline]
    fn from_word(word: u64) -> Self {
        KeyData::from_ffi(word).into()
    }
}

/// Values by a group `G`, and by a key `K` within that. With `()` for `G` it is a plain map.
pub(crate) struct Grouped<G, K, V> {
    words: BTreeMap<(u64, u64), u64>,
    types: PhantomData<fn(G, K) -> V>,
}

impl<G: Word, K: Word, V: Word> Grouped<G, K, V> {
    /// Returns whether the key is new to the group.
    #[inline]
    pub(crate) fn insert(&mut self, group: G, key: K, value: V) -> bool {
        self.words.insert((group.to_word(), key.to_word()), value.to_word()).is_none()
    }

    #[inline]
    pub(crate) fn remove(&mut self, group: G, key: K) -> Option<V> {
        self.words.remove(&(group.to_word(), key.to_word())).map(V::from_word)
    }

    #[inline]
    pub(crate) fn get(&self, group: G, key: K) -> Option<V> {
        self.words.get(&(group.to_word(), key.to_word())).copied().map(V::from_word)
    }

    /// The entries of a group, in order, from the key `first` on.
    #[inline]
    pub(crate) fn entries_from(&self, group: G, first: K) -> impl Iterator<Item = (K, V)> {
        let keys = (group.to_word(), first.to_word())..=(group.to_word(), u64::MAX);
        self.words.range(keys).map(|(&(_, key), &value)| (K::from_word(key), V::from_word(value)))
    }

    /// The first entry of a group whose key is at least `first`.
    #[inline]
    pub(crate) fn first_from(&self, group: G, first: K) -> Option<(K, V)> {
        self.entries_from(group, first).next()
    }

    /// Every value, by group and then by key.
    pub(crate) fn values(&self) -> impl Iterator<Item = V> {
        self.words.values().copied().map(V::from_word)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.words.is_empty()
    }
}

impl<G, K, V> Default for Grouped<G, K, V> {
    fn default() -> Self {
        Self { words: BTreeMap::new(), types: PhantomData }
    }
}

impl<G, K, V> Clone for Grouped<G, K, V> {
    fn clone(&self) -> Self {
        Self { words: self.words.clone(), types: PhantomData }
    }
}

impl<G, K, V> fmt::Debug for Grouped<G, K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Grouped").field("len", &self.words.len()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_group_lists_its_own_entries_in_order_to_the_last_key() {
        let mut map = Grouped::<u64, u64, u64>::default();
        for (group, key) in [(2, 0), (1, u64::MAX), (1, 7), (1, 3), (0, u64::MAX)] {
            assert!(map.insert(group, key, group + 10));
        }
        assert!(!map.insert(1, 7, 70));
        assert_eq!(map.entries_from(1, 4).collect::<Vec<_>>(), [(7, 70), (u64::MAX, 11)]);
        assert_eq!((map.remove(2, 0), map.first_from(2, 0)), (Some(12), None));
    }

    #[test]
    fn every_kind_of_id_comes_back_from_its_word() {
        for id in [EntityId::NOBODY, EntityId::new(0, 0).unwrap(), EntityId::new(5, 9).unwrap()] {
            assert_eq!(EntityId::from_word(id.to_word()), id);
        }
    }
}
