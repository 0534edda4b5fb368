//! The values of up to 64 entities of one class, now and in recent ticks.

use std::collections::VecDeque;

use entity_core::extend::{List, Records, Row, RowMut, Shape};

use crate::wire::{Births, SEATS_PER_BLOCK, mask_of, rank, seats_in};

/// What the seats that changed in one tick held before it.
#[derive(Debug)]
pub(super) struct Undo {
    tick: u64,
    seats: u64,
    /// Where in `old` each of those seats is.
    places: [u8; SEATS_PER_BLOCK],
    old: Records,
}

impl Undo {
    #[inline]
    fn old(&self, seat: usize) -> Row<'_> {
        self.old.row(usize::from(self.places[seat]))
    }

    /// Whether `old` holds exactly these seats, lowest first.
    fn is_exactly(&self, seats: u64) -> bool {
        self.seats == seats
            && seats_in(seats).zip(0..).all(|(seat, place)| self.places[seat] == place)
    }
}

/// How some seats have changed since a baseline.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Since {
    Unchanged,
    /// These seats have changed. At the end of the tick `baseline` they had not yet.
    Changed {
        seats: u64,
        baseline: u64,
    },
    /// These seats have changed, so long ago that their old values are gone.
    Forgotten {
        seats: u64,
    },
}

/// A row for each seat, and a log of what each recent tick overwrote.
#[derive(Debug)]
pub(crate) struct Block {
    class: usize,
    number: u32,
    /// Each seat's entity, by index.
    entities: [u32; SEATS_PER_BLOCK],
    current: Records,
    /// Oldest first.
    undos: VecDeque<Undo>,
    /// The tick in which each seat last changed.
    changed_at: [u64; SEATS_PER_BLOCK],
    /// The tick in which each seat's entity was spawned, and the last of them.
    born_at: [u64; SEATS_PER_BLOCK],
    last_birth: u64,
    /// Baselines before this tick cannot be rebuilt, though some client may still be at one.
    forgotten_before: u64,
}

impl Block {
    pub(super) fn new(class: usize, number: u32, shape: Shape) -> Self {
        Self {
            class,
            number,
            entities: [0; SEATS_PER_BLOCK],
            current: Records::new(shape, 0),
            undos: VecDeque::new(),
            changed_at: [0; SEATS_PER_BLOCK],
            born_at: [0; SEATS_PER_BLOCK],
            last_birth: 0,
            forgotten_before: 0,
        }
    }

    #[inline]
    pub(crate) fn class(&self) -> usize {
        self.class
    }

    /// Its number within its class, which is how a client knows it.
    #[inline]
    pub(crate) fn number(&self) -> u32 {
        self.number
    }

    /// The index of the entity in a seat.
    pub(crate) fn entity_at(&self, seat: usize) -> u32 {
        self.entities[seat]
    }

    /// The tick in which the entity in a seat was spawned.
    #[inline]
    pub(crate) fn born_at(&self, seat: usize) -> u64 {
        self.born_at[seat]
    }

    /// Which of the seats `among` have an entity that was spawned after `tick`.
    #[inline]
    fn born_after(&self, tick: u64, among: u64) -> u64 {
        if self.last_birth <= tick {
            return 0;
        }
        mask_of(seats_in(among).filter(|&seat| self.born_at[seat] > tick))
    }

    /// When those entities were spawned, if there are any.
    #[inline]
    pub(crate) fn births_after(&self, tick: u64, among: u64) -> Option<Births> {
        let seats = self.born_after(tick, among);
        (seats != 0).then(|| {
            let mut births = Births::new();
            seats_in(seats).for_each(|seat| births.add(1 << seat, self.born_at[seat]));
            births
        })
    }

    /// Which of the seats `among` have changed after the tick `baseline`.
    #[inline]
    pub(crate) fn since(&self, baseline: u64, among: u64) -> Since {
        if baseline < self.forgotten_before {
            let seats = mask_of(seats_in(among).filter(|&seat| self.changed_at[seat] > baseline));
            return if seats == 0 { Since::Unchanged } else { Since::Forgotten { seats } };
        }
        let mut seats = 0;
        let mut first_change = 0;
        for undo in self.undos.iter().rev().take_while(|undo| undo.tick > baseline) {
            if undo.seats & among != 0 {
                seats |= undo.seats & among;
                first_change = undo.tick;
            }
        }
        if seats == 0 {
            return Since::Unchanged;
        }
        Since::Changed { seats, baseline: first_change - 1 }
    }

    /// The oldest baseline that [`since`](Self::since) can give. `None` if no change is kept.
    pub(crate) fn oldest_baseline(&self) -> Option<u64> {
        self.undos.front().map(|undo| undo.tick.saturating_sub(1))
    }

    /// The first tick whose values can be rebuilt for a client with this `floor`.
    #[inline]
    pub(crate) fn first_tick(&self, floor: u64) -> u64 {
        floor.max(self.forgotten_before)
    }

    /// In how many of the ticks after `after` any of `seats` changed.
    pub(crate) fn count_changes(&self, after: u64, seats: u64) -> u32 {
        self.undos_after(after).filter(|undo| undo.seats & seats != 0).count() as u32
    }

    /// The seats that changed in the ticks after `after`, up to and with `through`.
    pub(crate) fn changed_between(&self, after: u64, through: u64) -> u64 {
        let mut seats = 0;
        for undo in self.undos_after(after).take_while(|undo| undo.tick <= through) {
            seats |= undo.seats;
        }
        seats
    }

    /// Every value that a seat's entity has had from the end of `tick` on, the current one last.
    pub(crate) fn values_from(&self, tick: u64, seat: usize) -> impl Iterator<Item = Row<'_>> {
        let undos = self.undos_after(tick.max(self.born_at[seat]));
        let undos = undos.filter(move |undo| undo.seats >> seat & 1 == 1);
        undos.map(move |undo| undo.old(seat)).chain([self.current.row(seat)])
    }

    /// Sets `out` to the values of `seats` at the end of `tick`, or of their first tick if that is later.
    pub(crate) fn gather(&self, tick: u64, seats: u64, out: &mut Records) {
        self.gather_seats(tick, seats, out);
        for seat in seats_in(self.born_after(tick, seats)) {
            if let Some(first) = self.values_from(tick, seat).next() {
                out.row_mut(rank(seats, seat)).assign(first);
            }
        }
    }

    /// Sets `out` to what `seats` held at the end of `tick`, whoever sat there.
    fn gather_seats(&self, tick: u64, seats: u64, out: &mut Records) {
        out.reset(self.current.shape(), 0);
        let mut undos = self.undos_after(tick).peekable();
        // The usual cases are one copy: all seats as they are, or as one tick found them.
        match undos.peek() {
            None if seats.trailing_ones() as usize == self.current.len() => {
                return out.assign(&self.current);
            }
            Some(undo) if undo.is_exactly(seats) => return out.assign(&undo.old),
            _ => {}
        }
        out.resize(seats.count_ones() as usize);
        let mut missing = seats;
        for undo in undos {
            for seat in seats_in(missing & undo.seats) {
                out.row_mut(rank(seats, seat)).assign(undo.old(seat));
            }
            missing &= !undo.seats;
        }
        for seat in seats_in(missing) {
            out.row_mut(rank(seats, seat)).assign(self.current.row(seat));
        }
    }

    pub(super) fn occupy(&mut self, seat: usize, entity: u32, tick: u64) {
        self.current.resize(self.current.len().max(seat + 1));
        (self.born_at[seat], self.last_birth) = (tick, tick);
        self.entities[seat] = entity;
    }

    pub(super) fn vacate(&mut self, seat: usize) {
        self.current.row_mut(seat).lists.fill(List::default());
    }

    /// A seat's row, to write with no undo.
    #[inline]
    pub(super) fn current_mut(&mut self, seat: usize) -> RowMut<'_> {
        self.current.row_mut(seat)
    }

    #[inline]
    pub(super) fn has_undos(&self) -> bool {
        !self.undos.is_empty()
    }

    #[inline]
    pub(super) fn has_undo_for(&self, tick: u64) -> bool {
        self.undos.back().is_some_and(|undo| undo.tick == tick)
    }

    /// Starts the undo of a new tick, with memory from `spares` if there is any.
    pub(super) fn open_undo(&mut self, tick: u64, spares: &mut Vec<Undo>) {
        if let Some(unused) = self.undos.back_mut().filter(|undo| undo.seats == 0) {
            unused.tick = tick;
            return;
        }
        let old = match spares.pop() {
            Some(spare) => spare.old,
            None => Records::new(self.current.shape(), 0),
        };
        self.undos.push_back(Undo { tick, seats: 0, places: [0; SEATS_PER_BLOCK], old });
    }

    /// Lets `write` change a seat's row in the tick of the open undo. Both tell whether it did.
    #[inline]
    pub(super) fn update(&mut self, seat: usize, write: impl FnOnce(RowMut<'_>) -> bool) -> bool {
        let undo = self.undos.back_mut().expect("an undo is open");
        if undo.seats >> seat & 1 == 1 {
            return write(self.current.row_mut(seat));
        }
        let place = undo.old.len();
        undo.old.push(self.current.row(seat));
        if !write(self.current.row_mut(seat)) {
            undo.old.resize(place);
            return false;
        }
        undo.seats |= 1 << seat;
        undo.places[seat] = place as u8;
        self.changed_at[seat] = undo.tick;
        true
    }

    /// Moves the undos up to `through` to `spares`. No client has a baseline before `floor`.
    pub(super) fn trim(&mut self, through: u64, floor: u64, spares: &mut Vec<Undo>) {
        while let Some(mut undo) = self.undos.pop_front_if(|undo| undo.tick <= through) {
            if undo.tick > floor {
                self.forgotten_before = undo.tick;
            }
            undo.old.resize(0);
            spares.push(undo);
        }
    }

    #[inline]
    fn undos_after(&self, tick: u64) -> impl Iterator<Item = &Undo> {
        let newer = self.undos.iter().rev().take_while(|undo| undo.tick > tick).count();
        self.undos.range(self.undos.len() - newer..)
    }
}
