//! Blocks of entities, and bit masks over their seats.
//!
//! Each synced entity has a seat in its class, and 64 seats make a block. Acknowledgements and
//! views are bit masks over blocks, so their cost does not grow with the entities in them.

/// The seats in a block: one for each bit of a `u64` mask.
pub(crate) const SEATS_PER_BLOCK: usize = 64;

/// The seats in a mask, lowest first.
#[inline]
pub(crate) fn seats_in(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        if mask == 0 {
            return None;
        }
        let lowest = mask.trailing_zeros() as usize;
        mask &= mask - 1;
        Some(lowest)
    })
}

/// How many of a mask's seats come before `seat`.
#[inline]
pub(crate) fn rank(mask: u64, seat: usize) -> usize {
    (mask & ((1 << seat) - 1)).count_ones() as usize
}

/// The mask of some seats.
#[inline]
pub(crate) fn mask_of(seats: impl Iterator<Item = usize>) -> u64 {
    let mut mask = 0;
    for seat in seats {
        mask |= 1 << seat;
    }
    mask
}
