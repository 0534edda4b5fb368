//! The server's copy of every synced value, with what each was in recent ticks.

mod block;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use block::Undo;
pub(crate) use block::{Block, Since};
use entity_core::extend::{RowMut, Shape};

use crate::bit_set::BitSet;
use crate::catalog::Catalog;
use crate::wire::SEATS_PER_BLOCK;

/// Where an entity's values are.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Seat {
    /// For [`History::block`].
    pub(crate) block: u32,
    offset: u8,
}

impl Seat {
    /// Which of its block's seats it is.
    #[inline]
    pub(crate) fn offset(self) -> usize {
        usize::from(self.offset)
    }

    /// A mask of its block's seats with only this one.
    #[inline]
    pub(crate) fn mask(self) -> u64 {
        1 << self.offset
    }
}

/// The seats of one class, which are numbered across its blocks.
#[derive(Debug)]
struct ClassSeats {
    shape: Shape,
    /// For [`History::block`], by number.
    blocks: Vec<u32>,
    /// The lowest goes first, which keeps blocks full.
    free: BinaryHeap<Reverse<u32>>,
    first_unused: u32,
    spare_undos: Vec<Undo>,
}

/// The blocks of all classes.
#[derive(Debug)]
pub(crate) struct History {
    blocks: Vec<Block>,
    /// By class.
    classes: Vec<ClassSeats>,
    /// The blocks that changed since the last send, in order and as a set.
    dirty: Vec<u32>,
    is_dirty: BitSet,
    blocks_with_undos: Vec<u32>,
}

impl History {
    pub(super) fn new(catalog: &Catalog) -> Self {
        let classes = catalog.classes().map(|class| ClassSeats {
            shape: class.codec.shape(),
            blocks: Vec::new(),
            free: BinaryHeap::new(),
            first_unused: 0,
            spare_undos: Vec::new(),
        });
        Self {
            blocks: Vec::new(),
            classes: classes.collect(),
            dirty: Vec::new(),
            is_dirty: BitSet::default(),
            blocks_with_undos: Vec::new(),
        }
    }

    #[inline]
    pub(crate) fn block(&self, index: u32) -> &Block {
        &self.blocks[index as usize]
    }

    pub(crate) fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// The blocks that changed since the last send.
    pub(crate) fn dirty_blocks(&self) -> &[u32] {
        &self.dirty
    }

    /// The seat's number within its class, which is how a client knows it.
    #[inline]
    pub(crate) fn number_of(&self, seat: Seat) -> u32 {
        self.block(seat.block).number() * SEATS_PER_BLOCK as u32 + u32::from(seat.offset)
    }

    pub(super) fn take_seat(&mut self, class: usize, entity: u32, tick: u64) -> Seat {
        let seats = &mut self.classes[class];
        let number = seats.free.pop().map_or(seats.first_unused, |Reverse(number)| number);
        seats.first_unused = seats.first_unused.max(number + 1);
        let block_number = number as usize / SEATS_PER_BLOCK;
        if block_number == seats.blocks.len() {
            seats.blocks.push(self.blocks.len() as u32);
            self.blocks.push(Block::new(class, block_number as u32, seats.shape));
        }
        let offset = (number as usize % SEATS_PER_BLOCK) as u8;
        let seat = Seat { block: seats.blocks[block_number], offset };
        self.blocks[seat.block as usize].occupy(seat.offset(), entity, tick);
        seat
    }

    pub(super) fn free_seat(&mut self, seat: Seat) {
        let number = self.number_of(seat);
        let block = &mut self.blocks[seat.block as usize];
        block.vacate(seat.offset());
        self.classes[block.class()].free.push(Reverse(number));
    }

    /// The values of an entity that this tick spawned, which no client has a baseline for.
    #[inline]
    pub(super) fn first_values(&mut self, seat: Seat) -> RowMut<'_> {
        self.blocks[seat.block as usize].current_mut(seat.offset())
    }

    /// Lets `write` change an entity's values in `tick`. Both tell whether it did.
    #[inline]
    pub(super) fn update(
        &mut self,
        seat: Seat,
        tick: u64,
        write: impl FnOnce(RowMut<'_>) -> bool,
    ) -> bool {
        let block = &mut self.blocks[seat.block as usize];
        if !block.has_undo_for(tick) {
            if !block.has_undos() {
                self.blocks_with_undos.push(seat.block);
            }
            block.open_undo(tick, &mut self.classes[block.class()].spare_undos);
        }
        let is_change = block.update(seat.offset(), write);
        if is_change && self.is_dirty.set(seat.block, true) {
            self.dirty.push(seat.block);
        }
        is_change
    }

    /// Ends a send, and drops the undos up to the tick that `through` gives for each class. No
    /// client has a baseline before `floor`.
    pub(super) fn trim(&mut self, floor: u64, through: impl Fn(usize) -> u64) {
        for block in self.dirty.drain(..) {
            self.is_dirty.set(block, false);
        }
        self.blocks_with_undos.retain(|&index| {
            let block = &mut self.blocks[index as usize];
            let class = block.class();
            block.trim(through(class), floor, &mut self.classes[class].spare_undos);
            block.has_undos()
        });
        // A stalled client makes the log long for a while, and that memory is given back.
        let most_spares = self.blocks_with_undos.len() * 2 + 64;
        for class in &mut self.classes {
            class.spare_undos.truncate(most_spares.max(class.blocks.len()));
        }
    }
}
