//! Flattens hash maps and sets, whose order must not show in a row.

use super::{MAX_DEPTH, Target, Writer, digest_of};
use crate::value::digest::{Digest, ListHash, scramble};
use crate::value::{List, Records, Row, SyncValue};

impl Writer<'_> {
    /// Writes a hash map or set, sorted so that the hasher's order cannot be seen. One that has not
    /// changed costs no sort and no allocation. `get` finds the entry with a key.
    pub(crate) fn unordered<'e, K: SyncValue, V: SyncValue>(
        &mut self,
        entries: impl ExactSizeIterator<Item = (&'e K, &'e V)> + Clone,
        get: impl Fn(&K) -> Option<(&'e K, &'e V)>,
    ) {
        let depth = self.depth;
        if depth >= MAX_DEPTH {
            return self.empty_list();
        }
        let changed = |old: &List| {
            // Asking the map is quicker, but reading a key that holds a list would allocate.
            let is_same = old.len() == entries.len()
                && match K::SYNC_SHAPE.lists() {
                    0 => finds_every_row(old, &get, depth),
                    _ => finds_every_entry(old, entries.clone(), depth),
                };
            // Both can miss a key that is not synced whole, so the rows have the last word.
            let sorted = (!is_same).then(|| sorted_entries(old, entries.clone(), depth));
            sorted.filter(|sorted| !old.rows().eq(sorted.rows()))
        };
        match &mut self.target {
            Target::Compare(_, lists) => {
                self.changed |= lists.next().is_none_or(|old| changed(old).is_some());
            }
            Target::Store(_, lists) => {
                if let Some(list) = lists.next()
                    && let Some(records) = changed(list)
                {
                    *list = list.revised(records);
                    self.changed = true;
                }
            }
            Target::Digest(digest) => {
                let mut hash = ListHash::default();
                let sorted = sorted_entries(&List::default(), entries, depth);
                sorted.rows().for_each(|row| hash.add_item(row.fingerprint()));
                digest.add_list(hash);
            }
        }
    }
}

/// Whether each row of `old` is an entry, and each a different one.
fn finds_every_row<'e, K: SyncValue, V: SyncValue>(
    old: &List,
    get: impl Fn(&K) -> Option<(&'e K, &'e V)>,
    depth: usize,
) -> bool {
    let mut last_key = None;
    old.rows().all(|row| {
        let key = key_of::<K>(row);
        last_key.replace(key.words) != Some(key.words)
            && key.read().and_then(|key| get(&key)).is_some_and(|it| is_entry(row, it, depth))
    })
}

#[inline]
fn is_entry<K: SyncValue, V: SyncValue>(row: Row<'_>, entry: (&K, &V), depth: usize) -> bool {
    let mut writer = Writer::comparing(row).below(depth);
    writer.value(entry.0);
    writer.value(entry.1);
    !writer.changed
}

/// Whether each entry is a row of `old`, and each a different one.
fn finds_every_entry<'e, K: SyncValue, V: SyncValue>(
    old: &List,
    entries: impl Iterator<Item = (&'e K, &'e V)>,
    depth: usize,
) -> bool {
    // Keys that differ only in what is not synced find the same row. A sum of hashes tests, with
    // no allocation, that the indices found are a permutation.
    let mut balance = 0_u64;
    for (count, (key, value)) in entries.enumerate() {
        let Some((index, row)) = find_key(old, key, depth) else { return false };
        if !is_entry(row, (key, value), depth) {
            return false;
        }
        balance = balance.wrapping_add(scramble(index)).wrapping_sub(scramble(count));
    }
    balance == 0
}

fn sorted_entries<'e, K: SyncValue, V: SyncValue>(
    old: &List,
    entries: impl ExactSizeIterator<Item = (&'e K, &'e V)>,
    depth: usize,
) -> Records {
    let shape = <(K, V)>::SYNC_SHAPE;
    let mut unsorted = Records::new(shape, entries.len());
    for (index, (key, value)) in entries.enumerate() {
        let mut row = unsorted.row_mut(index);
        // Writing over the old entry lets the inner lists share with their old versions.
        if shape.lists() > 0
            && let Some((_, old_row)) = find_key(old, key, depth)
        {
            row.assign(old_row);
        }
        let mut writer = Writer::storing(row).below(depth);
        writer.value(key);
        writer.value(value);
    }
    let mut rows: Vec<Row<'_>> = unsorted.rows().collect();
    rows.sort_unstable_by(|&a, &b| {
        let order = Digest::order_of_rows(key_of::<K>(a), key_of::<K>(b));
        order.then_with(|| a.fingerprint().cmp(&b.fingerprint()))
    });
    let mut sorted = Records::new(shape, 0);
    rows.into_iter().for_each(|row| sorted.push(row));
    sorted
}

/// The index and row of the entry that sorts as `key` does.
fn find_key<'l, K: SyncValue>(
    entries: &'l List,
    key: &K,
    depth: usize,
) -> Option<(usize, Row<'l>)> {
    let digest = digest_of(depth, |writer| writer.value(key));
    entries.search(|row| digest.order_of(key_of::<K>(row)))
}

#[inline]
fn key_of<K: SyncValue>(entry: Row<'_>) -> Row<'_> {
    entry.part(&(0..K::SYNC_SHAPE.words()), &(0..K::SYNC_SHAPE.lists()))
}
