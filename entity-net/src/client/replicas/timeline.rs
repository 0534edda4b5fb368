//! The server's values as they arrived, tick by tick: baselines for differences, and ends to blend between.

use std::collections::VecDeque;

use entity_core::extend::{Records, Row};

use crate::wire::{Decoded, Malformed, Visibility, rank, seats_in};

pub(super) const NO_BASELINE: Malformed = Malformed("a difference has no baseline");

/// Past this many updates from before the floor, they are merged.
const MOST_OLD_UPDATES: usize = 4;

/// One decoded chunk: the values of some seats of a block, as of one tick.
#[derive(Debug, Default)]
pub(super) struct Update {
    pub(super) tick: u64,
    pub(super) seats: u64,
    pub(super) visibility: Visibility,
    /// The last tick at which these seats are known to have had their earlier values. `None` if
    /// they came whole.
    pub(super) baseline: Option<u64>,
    /// The seats that stood still until the send before this one.
    pub(super) were_still: u64,
    /// A row for each of `seats`, as on the wire.
    pub(super) values: Records,
    /// What it counts against the history limit.
    pub(super) bytes: usize,
}

impl Update {
    #[inline]
    pub(super) fn row(&self, seat: usize) -> Row<'_> {
        self.values.row(rank(self.seats, seat))
    }

    #[inline]
    fn has(&self, seat: usize) -> bool {
        self.seats >> seat & 1 == 1
    }
}

/// The updates of one block, oldest first.
#[derive(Debug, Default)]
pub(super) struct Timeline(VecDeque<Update>);

impl Timeline {
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn insert(&mut self, update: Update) {
        let later = self.0.iter().rev().take_while(|other| other.tick > update.tick).count();
        self.0.insert(self.0.len() - later, update);
    }

    /// Newest first.
    fn up_to(&self, tick: u64) -> impl Iterator<Item = &Update> {
        self.0.iter().rev().skip_while(move |update| update.tick > tick)
    }

    pub(super) fn at(&self, tick: u64) -> impl Iterator<Item = &Update> {
        self.up_to(tick).take_while(move |update| update.tick == tick)
    }

    /// The update that gives a seat's value as of `tick`.
    pub(super) fn latest(&self, tick: u64, seat: usize) -> Option<&Update> {
        self.up_to(tick).find(|update| update.has(seat))
    }

    /// The last tick before `tick` that has an update.
    pub(super) fn last_before(&self, tick: u64) -> Option<u64> {
        self.up_to(tick.checked_sub(1)?).next().map(|update| update.tick)
    }

    /// The update that gives a seat's next value after `tick`.
    pub(super) fn next(&self, tick: u64, seat: usize) -> Option<&Update> {
        let later = self.0.iter().rev().take_while(|update| update.tick > tick);
        later.filter(|update| update.has(seat)).last()
    }

    /// Fills `out`, which has their shape, with the values of `seats` as of `tick`.
    pub(super) fn gather(&self, tick: u64, seats: u64, out: &mut Records) -> Decoded<()> {
        let mut missing = seats;
        for update in self.up_to(tick).filter(|update| update.seats & seats != 0) {
            if missing == seats && update.seats == seats {
                out.assign(&update.values);
                return Ok(());
            }
            out.resize(seats.count_ones() as usize);
            for seat in seats_in(missing & update.seats) {
                out.row_mut(rank(seats, seat)).assign(update.row(seat));
            }
            missing &= !update.seats;
            if missing == 0 {
                return Ok(());
            }
        }
        Err(NO_BASELINE)
    }

    /// Keeps only each seat's last value up to `tick`. Gives `recycle` the updates that go, and
    /// tells whether there are any after `tick`.
    pub(super) fn compact(&mut self, tick: u64, mut recycle: impl FnMut(Update)) -> bool {
        let mut old = self.0.iter().take_while(|update| update.tick <= tick).count();
        let has_newer = old < self.0.len();
        let mut covered = 0;
        for at in (0..old).rev() {
            let seats = self.0[at].seats;
            if seats & !covered == 0
                && let Some(replaced) = self.0.remove(at)
            {
                recycle(replaced);
                old -= 1;
            }
            covered |= seats;
        }
        if old > MOST_OLD_UPDATES {
            let old: Vec<Update> = self.0.drain(..old).collect();
            for merged in merge(&old) {
                self.0.push_front(merged);
            }
            old.into_iter().for_each(recycle);
        }
        has_newer
    }
}

/// One update for each visibility, with each seat's last value. They hold no more than the world
/// does, so they count for nothing.
fn merge(updates: &[Update]) -> Vec<Update> {
    let mut merged: Vec<Update> = Vec::new();
    let tick = updates.last().map_or(0, |update| update.tick);
    for seat in seats_in(u64::MAX) {
        let Some(source) = updates.iter().rev().find(|update| update.has(seat)) else { continue };
        let visibility = source.visibility;
        let into = match merged.iter().position(|update| update.visibility == visibility) {
            Some(at) => &mut merged[at],
            None => {
                let values = Records::new(source.values.shape(), 0);
                merged.push_mut(Update { tick, visibility, values, ..Update::default() })
            }
        };
        into.seats |= 1 << seat;
        into.values.push(source.row(seat));
    }
    merged
}
