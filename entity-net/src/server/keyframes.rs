//! What the stream of large values has given one client, seat by seat.

use std::collections::{BTreeMap, VecDeque};

use entity_core::extend::Records;

use crate::wire::{SeatName, Version, Visibility, mask_of};

/// The last row that the stream carried for a seat. The client keeps the same one.
#[derive(Debug)]
pub(super) struct Keyframe {
    pub(super) name: SeatName,
    pub(super) version: Version,
    pub(super) visibility: Visibility,
    /// As in the snapshot, with which it shares its lists.
    pub(super) row: Records,
}

/// A block's index, and one of its seats.
pub(super) type SeatKey = (u32, usize);

/// A message about a seat that the client may not have read yet.
#[derive(Clone, Copy, Debug)]
struct Unread {
    number: u64,
    seat: SeatKey,
}

/// One client's keyframes, and those that are on their way.
#[derive(Debug, Default)]
pub(super) struct Keyframes {
    by_seat: BTreeMap<SeatKey, Keyframe>,
    /// Oldest first, and the number of the newest for each seat.
    unread: VecDeque<Unread>,
    newest_unread: BTreeMap<SeatKey, u64>,
    /// The number of each unread pin, and the tick that the client must keep for it.
    pins: VecDeque<(u64, u64)>,
}

impl Keyframes {
    pub(super) fn get(&self, seat: SeatKey) -> Option<&Keyframe> {
        self.by_seat.get(&seat)
    }

    /// Those of a block's `seats` that have a keyframe.
    #[inline]
    pub(super) fn among(&self, block: u32, seats: u64) -> u64 {
        if self.by_seat.is_empty() {
            return 0;
        }
        seats & mask_of(self.by_seat.range((block, 0)..(block + 1, 0)).map(|(key, _)| key.1))
    }

    /// The number of the last unread message for any of these seats, or 0.
    #[inline]
    pub(super) fn newest_unread(&self, block: u32, seats: u64) -> u64 {
        if self.newest_unread.is_empty() {
            return 0;
        }
        let in_block = self.newest_unread.range((block, 0)..(block + 1, 0));
        in_block.filter(|(key, _)| seats >> key.1 & 1 == 1).map(|it| *it.1).max().unwrap_or(0)
    }

    /// The oldest tick that an unread pin names.
    pub(super) fn oldest_pinned_tick(&self) -> Option<u64> {
        self.pins.iter().map(|&(_, tick)| tick).min()
    }

    /// The message with this `number` pins a tick.
    pub(super) fn note_pin(&mut self, number: u64, tick: u64) {
        self.pins.push_back((number, tick));
    }

    /// The message with this `number` gives a seat a new keyframe.
    pub(super) fn insert(&mut self, seat: SeatKey, number: u64, keyframe: Keyframe) {
        self.by_seat.insert(seat, keyframe);
        self.unread.push_back(Unread { number, seat });
        self.newest_unread.insert(seat, number);
    }

    pub(super) fn remove(&mut self, seat: SeatKey) -> Option<Keyframe> {
        self.by_seat.remove(&seat)
    }

    /// The client has read this many messages.
    pub(super) fn acknowledge(&mut self, read: u64) {
        while self.pins.pop_front_if(|&mut (number, _)| number <= read).is_some() {}
        while let Some(Unread { number, seat }) = self.unread.pop_front_if(|it| it.number <= read) {
            if self.newest_unread.get(&seat) == Some(&number) {
                self.newest_unread.remove(&seat);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn insert(keyframes: &mut Keyframes, (block, seat): SeatKey, number: u64) {
        let keyframe = Keyframe {
            name: SeatName { class: 0, block, seat: seat as u8 },
            version: Version::of_tick(number),
            visibility: Visibility::default(),
            row: Records::default(),
        };
        keyframes.insert((block, seat), number, keyframe);
    }

    #[test]
    fn a_seat_is_unread_until_its_newest_message_is_read() {
        let mut keyframes = Keyframes::default();
        insert(&mut keyframes, (7, 0), 1);
        insert(&mut keyframes, (7, 1), 2);
        insert(&mut keyframes, (7, 0), 3);
        insert(&mut keyframes, (8, 2), 4);
        keyframes.acknowledge(2);
        assert_eq!([0b001, 0b010, 0b100].map(|seats| keyframes.newest_unread(7, seats)), [3, 0, 0]);
        keyframes.acknowledge(3);
        assert_eq!(keyframes.newest_unread(7, u64::MAX), 0);
        assert_eq!(keyframes.among(7, 0b110), 0b010);
        assert_eq!(keyframes.get((7, 0)).unwrap().version.tick, 3);
    }

    #[test]
    fn a_tick_is_pinned_until_its_message_is_read() {
        let mut keyframes = Keyframes::default();
        for (number, tick) in [(1, 50), (2, 40), (3, 60)] {
            keyframes.note_pin(number, tick);
        }
        let oldest = [1, 2, 3].map(|read| {
            keyframes.acknowledge(read);
            keyframes.oldest_pinned_tick()
        });
        assert_eq!(oldest, [Some(40), Some(60), None]);
    }
}
