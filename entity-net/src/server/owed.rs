//! The values that changed with no tick run, and that one client is yet to be sent.
//!
//! A client's baseline for an amended tick may be of any of that tick's versions, so such values go
//! whole, in the event stream. That stream drops nothing. To keep it short while a paused world goes
//! on changing, the seats wait here and take turns, each turn with the newest values. Those that
//! are left when a new tick comes lose their baselines, and go in packets like any others.
//!
//! Large values go in their own stream, and take turns of their own, so that nothing waits for them.

use std::collections::BTreeMap;

/// One turn is for at most so many neighbouring seats, since each may hold a packet's worth.
const SEATS_PER_TURN: u32 = 8;

/// One client's amended seats.
#[derive(Debug, Default)]
pub(super) struct Owed {
    /// Those that have a keyframe, and so are sent as a difference from it.
    pub(super) large: OwedValues,
    pub(super) others: OwedValues,
}

impl Owed {
    /// Takes out those of a block's `seats` that are owed.
    #[inline]
    pub(super) fn take(&mut self, block: u32, seats: u64) -> u64 {
        self.large.take(block, seats) | self.others.take(block, seats)
    }

    /// Takes out some of any block's seats.
    #[inline]
    pub(super) fn pop(&mut self) -> Option<(u32, u64)> {
        self.large.pop().or_else(|| self.others.pop())
    }
}

/// Seats that take turns, by block.
#[derive(Debug, Default)]
pub(super) struct OwedValues {
    seats: BTreeMap<u32, u64>,
    /// The block and seat at which the search for the next turn begins.
    next: (u32, u32),
}

impl OwedValues {
    pub(super) fn add(&mut self, block: u32, seats: u64) {
        *self.seats.entry(block).or_default() |= seats;
    }

    /// Takes out those of a block's `seats` that are owed.
    #[inline]
    fn take(&mut self, block: u32, seats: u64) -> u64 {
        let Some(owed) = self.seats.get_mut(&block) else { return 0 };
        let taken = *owed & seats;
        *owed &= !seats;
        if *owed == 0 {
            self.seats.remove(&block);
        }
        taken
    }

    /// Takes out the seats whose turn it is, with their block.
    pub(super) fn take_turn(&mut self) -> Option<(u32, u64)> {
        let (next_block, next_seat) = self.next;
        let still_to_come = |(&block, &seats): (&u32, &u64)| {
            let passed = if block == next_block { next_seat } else { 0 };
            let seats = seats & u64::MAX.unbounded_shl(passed);
            (seats != 0).then_some((block, seats))
        };
        let from_the_start = || self.seats.first_key_value().map(|(&block, &seats)| (block, seats));
        let (block, seats) =
            self.seats.range(next_block..).find_map(still_to_come).or_else(from_the_start)?;
        let first = seats.trailing_zeros();
        self.next = (block, first + SEATS_PER_TURN);
        Some((block, self.take(block, ((1 << SEATS_PER_TURN) - 1) << first)))
    }

    /// Takes out any block, with all of its seats.
    #[inline]
    fn pop(&mut self) -> Option<(u32, u64)> {
        self.seats.pop_first()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seat_that_is_owed_again_waits_for_the_others() {
        let mut owed = OwedValues::default();
        owed.add(0, 0x101 | 1 << 63);
        owed.add(3, 0b11);
        assert_eq!(owed.take_turn(), Some((0, 1)));
        owed.add(0, 0b100);
        assert_eq!(owed.take(3, 0b110), 0b10);
        let turns: Vec<_> = std::iter::from_fn(|| owed.take_turn()).collect();
        assert_eq!(turns, [(0, 0x100), (0, 1 << 63), (3, 1), (0, 0b100)]);
    }
}
