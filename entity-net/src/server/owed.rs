//! The values that changed with no tick run, and that one client is yet to be sent.
//!
//! A client's baseline for an amended tick may be of any of that tick's versions, so such values go
//! whole, in the event stream. That stream drops nothing. To keep it short while a paused world goes
//! on changing, the seats wait here and take turns, each turn with the newest values.

use std::collections::BTreeMap;

/// One client's amended seats, by block.
#[derive(Debug, Default)]
pub(super) struct OwedValues {
    seats: BTreeMap<u32, u64>,
    /// Where the search for the next turn begins.
    next_block: u32,
}

impl OwedValues {
    pub(super) fn add(&mut self, block: u32, seats: u64) {
        *self.seats.entry(block).or_default() |= seats;
    }

    /// Takes out those of a block's `seats` that are owed.
    #[inline]
    pub(super) fn take(&mut self, block: u32, seats: u64) -> u64 {
        let Some(owed) = self.seats.get_mut(&block) else { return 0 };
        let taken = *owed & seats;
        *owed &= !seats;
        if *owed == 0 {
            self.seats.remove(&block);
        }
        taken
    }

    /// Takes out the block whose turn it is, with its seats.
    pub(super) fn take_next(&mut self) -> Option<(u32, u64)> {
        let (&block, &seats) =
            self.seats.range(self.next_block..).next().or_else(|| self.seats.first_key_value())?;
        self.seats.remove(&block);
        self.next_block = block + 1;
        Some((block, seats))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_that_is_owed_again_waits_for_the_others() {
        let mut owed = OwedValues::default();
        for block in [0, 3, 7] {
            owed.add(block, 0b11);
        }
        assert_eq!(owed.take_next(), Some((0, 0b11)));
        owed.add(0, 0b100);
        assert_eq!(owed.take(3, 0b110), 0b10);
        let turns: Vec<_> = std::iter::from_fn(|| owed.take_next()).collect();
        assert_eq!(turns, [(3, 0b1), (7, 0b11), (0, 0b100)]);
    }
}
