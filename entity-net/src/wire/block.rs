//! Blocks of entities, and bit masks over their rows.
//!
//! Each synced entity has a seat in its class, and 64 seats make a block. Acknowledgements and
//! views are bit masks over blocks, so their cost does not grow with the entities in them.

/// The seats in a block: one for each bit of a `u64` mask.
pub(crate) const BLOCK: usize = 64;

/// The rows in a mask, lowest first.
#[inline]
pub(crate) fn rows_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        if mask == 0 {
            return None;
        }
        let lowest = mask.trailing_zeros() as usize;
        mask &= mask - 1;
        Some(lowest)
    })
}

/// How many of a mask's rows come before `row`.
#[inline]
pub(crate) fn rank(mask: u64, row: usize) -> usize {
    (mask & ((1 << row) - 1)).count_ones() as usize
}
