//! The server's copy of every synced value, with what each was in recent ticks.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use entity_core::extend::{Records, Row, RowMut};

use crate::catalog::Catalog;
use crate::wire::{BLOCK, rows_of};

/// Where an entity's values are.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Seat {
    /// An index into [`History::blocks`].
    pub(super) block: u32,
    pub(super) row: u8,
}

impl Seat {
    #[inline]
    pub(super) fn bit(self) -> u64 {
        1 << self.row
    }
}

/// What the rows that changed in one tick held before it.
#[derive(Debug)]
struct Undo {
    tick: u64,
    rows: u64,
    /// Where in `old` each of those rows is.
    places: [u8; BLOCK],
    old: Records,
}

impl Undo {
    #[inline]
    fn old(&self, row: usize) -> Row<'_> {
        self.old.row(usize::from(self.places[row]))
    }
}

/// The values of up to 64 entities of one class.
#[derive(Debug)]
pub(super) struct Block {
    pub(super) class: usize,
    /// Its number within its class.
    pub(super) number: u32,
    /// Each row's entity, by index.
    pub(super) entities: [u32; BLOCK],
    pub(super) current: Records,
    undos: VecDeque<Undo>,
    /// The tick in which each row last changed.
    changed_at: [u64; BLOCK],
    /// Baselines before this tick cannot be rebuilt, though some client may still be at one.
    forgotten: u64,
    unsent: bool,
}

/// How some rows have changed since a baseline.
#[derive(Clone, Copy, Debug)]
pub(super) enum Since {
    Unchanged,
    /// These rows have, none of them before the tick after `baseline`.
    Changed {
        rows: u64,
        baseline: u64,
    },
    /// These rows have, so long ago that their old values are gone.
    Forgotten {
        rows: u64,
    },
}

impl Block {
    #[inline]
    fn undos_after(&self, tick: u64) -> impl Iterator<Item = &Undo> {
        let newer = self.undos.iter().rev().take_while(|undo| undo.tick > tick).count();
        self.undos.range(self.undos.len() - newer..)
    }

    #[inline]
    pub(super) fn since(&self, baseline: u64, among: u64) -> Since {
        if baseline < self.forgotten {
            let changed = rows_of(among).filter(|&row| self.changed_at[row] > baseline);
            let rows = changed.fold(0, |rows, row| rows | 1 << row);
            return if rows == 0 { Since::Unchanged } else { Since::Forgotten { rows } };
        }
        let (mut rows, mut first) = (0, 0);
        for undo in self.undos.iter().rev().take_while(|undo| undo.tick > baseline) {
            if undo.rows & among != 0 {
                (rows, first) = (rows | undo.rows & among, undo.tick);
            }
        }
        if rows == 0 { Since::Unchanged } else { Since::Changed { rows, baseline: first - 1 } }
    }

    /// The oldest baseline that [`since`](Self::since) can give. `None` if no change is kept.
    pub(super) fn oldest_baseline(&self) -> Option<u64> {
        self.undos.front().map(|undo| undo.tick.saturating_sub(1))
    }

    /// The rows that changed in the ticks after `after`, up to and with `through`.
    pub(super) fn changed_between(&self, after: u64, through: u64) -> u64 {
        self.undos_after(after)
            .take_while(|undo| undo.tick <= through)
            .fold(0, |rows, undo| rows | undo.rows)
    }

    /// Every value that a row has had from the end of `tick` on, the current one last.
    pub(super) fn values_from(&self, tick: u64, row: usize) -> impl Iterator<Item = Row<'_>> {
        let undos = self.undos_after(tick).filter(move |undo| undo.rows >> row & 1 == 1);
        undos.map(move |undo| undo.old(row)).chain([self.current.row(row)])
    }

    /// Sets `out` to the values of `rows` at the end of `tick`.
    pub(super) fn gather(&self, tick: u64, rows: u64, out: &mut Records) {
        out.reset(self.current.shape(), 0);
        let mut undos = self.undos_after(tick).peekable();
        // The usual cases are one copy: all rows as they are, or as one tick found them.
        let in_order =
            |undo: &Undo| rows_of(rows).zip(0..).all(|(row, place)| undo.places[row] == place);
        match undos.peek() {
            None if rows.trailing_ones() as usize == self.current.len() => {
                return out.assign(&self.current);
            }
            Some(undo) if undo.rows == rows && in_order(undo) => return out.assign(&undo.old),
            _ => {}
        }
        out.resize(rows.count_ones() as usize);
        let mut missing = rows;
        for undo in undos {
            for row in rows_of(missing & undo.rows) {
                out.row_mut(crate::wire::rank(rows, row)).assign(undo.old(row));
            }
            missing &= !undo.rows;
        }
        for row in rows_of(missing) {
            out.row_mut(crate::wire::rank(rows, row)).assign(self.current.row(row));
        }
    }
}

#[derive(Debug, Default)]
struct Seats {
    /// Indexes into [`History::blocks`], by number.
    blocks: Vec<u32>,
    /// The lowest goes first, which keeps blocks full.
    free: BinaryHeap<Reverse<u32>>,
    used: u32,
    spare_undos: Vec<Undo>,
}

#[derive(Debug)]
pub(super) struct History {
    pub(super) blocks: Vec<Block>,
    /// The blocks that changed since the last send.
    pub(super) unsent: Vec<u32>,
    /// By class.
    seats: Vec<Seats>,
    /// The blocks that hold undos.
    busy: Vec<u32>,
}

impl History {
    pub(super) fn new(catalog: &Catalog) -> Self {
        let seats = catalog.classes.iter().map(|_| Seats::default()).collect();
        Self { blocks: Vec::new(), unsent: Vec::new(), seats, busy: Vec::new() }
    }

    pub(super) fn take_seat(&mut self, catalog: &Catalog, class: usize, entity: u32) -> Seat {
        let seats = &mut self.seats[class];
        let number = seats.free.pop().map_or(seats.used, |Reverse(number)| number);
        seats.used = seats.used.max(number + 1);
        let (block, row) = (number as usize / BLOCK, number as usize % BLOCK);
        if block == seats.blocks.len() {
            seats.blocks.push(self.blocks.len() as u32);
            self.blocks.push(Block {
                class,
                number: block as u32,
                entities: [0; BLOCK],
                current: Records::new(catalog.classes[class].codec.shape(), 0),
                undos: VecDeque::new(),
                changed_at: [0; BLOCK],
                forgotten: 0,
                unsent: false,
            });
        }
        let seat = Seat { block: seats.blocks[block], row: row as u8 };
        let block = &mut self.blocks[seat.block as usize];
        block.current.resize(block.current.len().max(row + 1));
        block.entities[row] = entity;
        seat
    }

    pub(super) fn free_seat(&mut self, seat: Seat) {
        let number = self.number_of(seat);
        let block = &mut self.blocks[seat.block as usize];
        block.current.row_mut(usize::from(seat.row)).lists.fill(Default::default());
        self.seats[block.class].free.push(Reverse(number));
    }

    /// The seat's number within its class, which is how a client knows it.
    #[inline]
    pub(super) fn number_of(&self, seat: Seat) -> u32 {
        self.blocks[seat.block as usize].number * BLOCK as u32 + u32::from(seat.row)
    }

    /// A newborn entity's values, which no client has a baseline for.
    #[inline]
    pub(super) fn first_values(&mut self, seat: Seat) -> RowMut<'_> {
        self.blocks[seat.block as usize].current.row_mut(usize::from(seat.row))
    }

    /// Lets `write` change an entity's values in `tick`. It tells whether it did.
    #[inline]
    pub(super) fn update(&mut self, seat: Seat, tick: u64, write: impl FnOnce(RowMut<'_>) -> bool) {
        if self.blocks[seat.block as usize].undos.back().is_none_or(|undo| undo.tick != tick) {
            self.open_undo(seat.block, tick);
        }
        let (block, row) = (&mut self.blocks[seat.block as usize], usize::from(seat.row));
        let Some(undo) = block.undos.back_mut().filter(|undo| undo.rows & seat.bit() == 0) else {
            write(block.current.row_mut(row));
            return;
        };
        let place = undo.old.len();
        undo.old.push(block.current.row(row));
        if !write(block.current.row_mut(row)) {
            return undo.old.resize(place);
        }
        (undo.rows, undo.places[row], block.changed_at[row]) =
            (undo.rows | seat.bit(), place as u8, tick);
        if !std::mem::replace(&mut block.unsent, true) {
            self.unsent.push(seat.block);
        }
    }

    fn open_undo(&mut self, index: u32, tick: u64) {
        let block = &mut self.blocks[index as usize];
        match block.undos.back_mut() {
            Some(empty) if empty.rows == 0 => return empty.tick = tick,
            Some(_) => {}
            None => self.busy.push(index),
        }
        let old = Records::new(block.current.shape(), 0);
        let spare = self.seats[block.class].spare_undos.pop();
        let undo = spare.unwrap_or(Undo { tick, rows: 0, places: [0; BLOCK], old });
        block.undos.push_back(Undo { tick, rows: 0, ..undo });
    }

    pub(super) fn mark_sent(&mut self) {
        self.unsent.drain(..).for_each(|block| self.blocks[block as usize].unsent = false);
    }

    /// Drops the undos up to the tick that `through` gives for each class. No client has a baseline
    /// before `floor`.
    pub(super) fn trim(&mut self, floor: u64, through: impl Fn(usize) -> u64) {
        self.busy.retain(|&index| {
            let block = &mut self.blocks[index as usize];
            let through = through(block.class);
            while let Some(mut undo) = block.undos.pop_front_if(|undo| undo.tick <= through) {
                if undo.tick > floor {
                    block.forgotten = undo.tick;
                }
                undo.old.resize(0);
                self.seats[block.class].spare_undos.push(undo);
            }
            !block.undos.is_empty()
        });
        // A stalled client makes the log long for a while, and that memory is given back.
        let most = self.busy.len() * 2 + 64;
        self.seats
            .iter_mut()
            .for_each(|seats| seats.spare_undos.truncate(most.max(seats.blocks.len())));
    }
}
