//! The server's values as they arrived, tick by tick: baselines for differences, and ends to blend between.

use std::collections::VecDeque;

use entity_core::extend::{Records, Row};

use crate::wire::{Births, Decoded, Malformed, Version, Visibility, mask_of, rank, seats_in};

pub(super) const NO_BASELINE: Malformed = Malformed("a difference has no baseline");

/// Past this many updates from before the floor, they are merged.
const MOST_OLD_UPDATES: usize = 4;

/// One decoded chunk: the values of some seats of a block, as of one tick.
#[derive(Debug, Default)]
pub(super) struct Update {
    pub(super) version: Version,
    pub(super) seats: u64,
    pub(super) visibility: Visibility,
    /// The last tick at which these seats are known to have had their earlier values. `None` if
    /// they came whole.
    pub(super) baseline: Option<u64>,
    /// Whether the seats' earlier values are those of other entities, or of other appearances.
    pub(super) is_first: bool,
    /// The seats that stood still until the send before this one.
    pub(super) were_still: u64,
    /// A row for each of `seats`, as on the wire.
    pub(super) values: Records,
    /// What it counts against the history limit.
    pub(super) bytes: usize,
}

impl Update {
    #[inline]
    pub(super) fn tick(&self) -> u64 {
        self.version.tick
    }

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
pub(super) struct Timeline {
    updates: VecDeque<Update>,
    /// The last tick in which any entity appeared.
    last_appearance: u64,
}

impl Timeline {
    pub(super) fn insert(&mut self, update: Update) {
        if update.is_first {
            self.last_appearance = self.last_appearance.max(update.tick());
        }
        let later =
            self.updates.iter().rev().take_while(|other| other.version > update.version).count();
        self.updates.insert(self.updates.len() - later, update);
    }

    /// Newest first.
    fn up_to(&self, version: Version) -> impl Iterator<Item = &Update> {
        // There is usually one update for each tick, which spares a search through cold memory.
        let ticks_back = self.updates.back().map_or(0, |it| it.tick().saturating_sub(version.tick));
        let guess = (self.updates.len() as u64).saturating_sub(ticks_back) as usize;
        let is_later = |at: usize| self.updates.get(at).is_none_or(|it| it.version > version);
        let mut near = guess..=guess + 2;
        let end = near
            .find(|&at| is_later(at) && (at == 0 || !is_later(at - 1)))
            .unwrap_or_else(|| self.updates.partition_point(|it| it.version <= version));
        self.updates.range(..end).rev()
    }

    pub(super) fn at(&self, version: Version) -> impl Iterator<Item = &Update> {
        self.up_to(version).take_while(move |update| update.version == version)
    }

    /// The update that gives a seat's value as of a version.
    pub(super) fn as_of(&self, version: Version, seat: usize) -> Option<&Update> {
        self.up_to(version).find(|update| update.has(seat))
    }

    /// The update that gives a seat's value at the very end of `tick`.
    pub(super) fn latest(&self, tick: u64, seat: usize) -> Option<&Update> {
        self.as_of(Version::end_of(tick), seat)
    }

    /// The last tick before `tick` that has an update.
    pub(super) fn last_before(&self, tick: u64) -> Option<u64> {
        self.up_to(Version::end_of(tick.checked_sub(1)?)).next().map(Update::tick)
    }

    /// The update that gives a seat's next value after `tick`.
    pub(super) fn next(&self, tick: u64, seat: usize) -> Option<&Update> {
        let later = self.updates.iter().rev().take_while(|update| update.tick() > tick);
        let first = later.filter(|update| update.has(seat)).last()?;
        // An amendment replaces what it amends, unless it is for the seat's next entity.
        let amended =
            self.latest(first.tick(), seat).filter(|last| !first.is_first && !last.is_first);
        Some(amended.unwrap_or(first))
    }

    /// When the entities in the seats `among` appeared, if any did after `tick` and before `now`.
    pub(super) fn births_between(&self, tick: u64, now: u64, among: u64) -> Option<Births> {
        if self.last_appearance <= tick {
            return None;
        }
        let mut births = Births::new();
        let updates = self.up_to(Version::end_of(now.saturating_sub(1)));
        for update in updates.take_while(|it| it.tick() > tick).filter(|it| it.is_first) {
            births.add(update.seats & among, update.tick());
        }
        (births.seats() != 0).then_some(births)
    }

    /// Fills `out`, which has their shape, with the values of `seats` as of `tick`, or of their
    /// `births` where those are later.
    pub(super) fn gather(
        &self,
        tick: u64,
        births: Option<&Births>,
        seats: u64,
        out: &mut Records,
    ) -> Decoded<()> {
        let tick_of = |seat| births.map_or(tick, |births| births.tick_of(seat).max(tick));
        let newest = seats_in(births.map_or(0, Births::seats) & seats).map(tick_of).max();
        let mut missing = seats;
        for update in self.up_to(Version::end_of(newest.unwrap_or(tick))) {
            let mut found = missing & update.seats;
            if update.tick() > tick {
                found = mask_of(seats_in(found).filter(|&seat| update.tick() <= tick_of(seat)));
            }
            if found == seats && update.seats == seats {
                out.assign(&update.values);
                return Ok(());
            }
            for seat in seats_in(found) {
                out.resize(seats.count_ones() as usize);
                out.row_mut(rank(seats, seat)).assign(update.row(seat));
            }
            missing &= !found;
            if missing == 0 {
                return Ok(());
            }
        }
        Err(NO_BASELINE)
    }

    /// Keeps only each seat's last amendment up to `applied`, of that tick. Gives what the others
    /// counted against the history limit.
    pub(super) fn drop_old_amendments(&mut self, applied: Version) -> usize {
        let start = self.updates.partition_point(|it| it.version <= Version::of_tick(applied.tick));
        let end = self.updates.partition_point(|it| it.version <= applied);
        let (mut covered, mut covered_by_firsts, mut bytes) = (0, 0, 0);
        for at in (start..end).rev() {
            let Update { seats, is_first, .. } = self.updates[at];
            // A first update also marks where a seat's earlier entity ends.
            let replaced = if is_first { covered_by_firsts } else { covered };
            if seats & !replaced == 0 {
                bytes += self.updates.remove(at).map_or(0, |update| update.bytes);
            }
            covered |= seats;
            if is_first {
                covered_by_firsts |= seats;
            }
        }
        bytes
    }

    /// Keeps only each seat's last value up to `tick`. Gives `recycle` the updates that go, and
    /// tells whether there are any after `tick`.
    pub(super) fn compact(&mut self, tick: u64, mut recycle: impl FnMut(Update)) -> bool {
        let mut old = self.updates.iter().take_while(|update| update.tick() <= tick).count();
        let has_newer = old < self.updates.len();
        let mut covered = 0;
        for at in (0..old).rev() {
            let seats = self.updates[at].seats;
            if seats & !covered == 0
                && let Some(replaced) = self.updates.remove(at)
            {
                recycle(replaced);
                old -= 1;
            }
            covered |= seats;
        }
        if old > MOST_OLD_UPDATES {
            let old: Vec<Update> = self.updates.drain(..old).collect();
            for merged in merge(&old) {
                self.updates.push_front(merged);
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
    // The oldest version, so that a large value which arrives late still comes after them.
    let version = updates.first().map(|update| update.version).unwrap_or_default();
    for seat in seats_in(u64::MAX) {
        let Some(source) = updates.iter().rev().find(|update| update.has(seat)) else { continue };
        let visibility = source.visibility;
        let into = match merged.iter().position(|update| update.visibility == visibility) {
            Some(at) => &mut merged[at],
            None => {
                let values = Records::new(source.values.shape(), 0);
                merged.push_mut(Update { version, visibility, values, ..Update::default() })
            }
        };
        into.seats |= 1 << seat;
        into.values.push(source.row(seat));
    }
    merged
}
