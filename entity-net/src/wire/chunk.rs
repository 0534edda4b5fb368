//! A chunk carries the values of some entities of one block, as of one tick.
//!
//! Each synced entity has a seat in its class, and 64 seats make a block. Acknowledgements and
//! views are bit masks over blocks, so their cost does not grow with the entities in them.

use super::{BitReader, BitWriter, Decoded, Malformed};

/// The seats in a block.
pub(crate) const BLOCK: usize = 64;

/// Up to this many rows are cheaper to list than to mask.
const MOST_LISTED: u32 = 10;

/// The rows in a mask, lowest first.
#[inline]
pub(crate) fn rows_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let row = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        row
    })
}

/// How many of a mask's rows come before `row`.
#[inline]
pub(crate) fn rank(mask: u64, row: usize) -> usize {
    (mask & ((1 << row) - 1)).count_ones() as usize
}

/// How a client sees an entity: as its owner or not, and with which groups switched off.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Variant(u32);

impl Variant {
    pub(crate) fn new(owner: bool, hidden_groups: u32) -> Self {
        Self(u32::from(owner) | hidden_groups << 1)
    }

    pub(crate) fn is_owner(self) -> bool {
        self.0 & 1 == 1
    }

    pub(crate) fn hidden_groups(self) -> u32 {
        self.0 >> 1
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ChunkHeader {
    pub(crate) class: u32,
    /// The block's number within its class.
    pub(crate) block: u32,
    pub(crate) variant: Variant,
    /// The tick whose values these are differences from, or `None` for differences from zero.
    pub(crate) baseline: Option<u64>,
    pub(crate) rows: u64,
    /// The rows that stood still until the last send, and so must not be drawn moving before it.
    pub(crate) woken: u64,
}

impl ChunkHeader {
    pub(crate) fn write(&self, out: &mut BitWriter, tick: u64) {
        out.golomb(self.class, 1);
        out.golomb(self.block, 4);
        out.small(self.variant.0);
        out.golomb(self.baseline.map_or(0, |baseline| (tick - baseline) as u32), 2);
        if out.flag(self.rows.count_ones() <= MOST_LISTED) {
            out.small(self.rows.count_ones() - 1);
            rows_of(self.rows).for_each(|row| out.bits(row as u64, 6));
        } else if !out.flag(self.rows == u64::MAX) {
            out.bits(self.rows & u64::from(u32::MAX), 32);
            out.bits(self.rows >> 32, 32);
        }
        if out.flag(self.woken != 0) {
            rows_of(self.rows).for_each(|row| out.bits(self.woken >> row & 1, 1));
        }
    }

    pub(crate) fn read(input: &mut BitReader<'_>, tick: u64) -> Decoded<Self> {
        let (class, block, variant) = (input.golomb(1)?, input.golomb(4)?, Variant(input.small()?));
        let baseline = match input.golomb(2)? {
            0 => None,
            age => {
                Some(tick.checked_sub(age.into()).ok_or(Malformed("a baseline is before tick 0"))?)
            }
        };
        let rows = if input.flag()? {
            (0..=input.small()?).try_fold(0, |rows, _| Ok(rows | 1 << input.bits(6)?))?
        } else if input.flag()? {
            u64::MAX
        } else {
            input.bits(32)? | input.bits(32)? << 32
        };
        if rows == 0 {
            return Err(Malformed("a chunk has no rows"));
        }
        let woken = match input.flag()? {
            true => rows_of(rows).try_fold(0, |woken, row| Ok(woken | input.bits(1)? << row))?,
            false => 0,
        };
        Ok(Self { class, block, variant, baseline, rows, woken })
    }
}
