//! Decodes chunks, and keeps them by block for as long as they may be needed.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use entity_core::extend::{List, Records};

use super::applied::AppliedValues;
use super::limits::{HistoryMemory, TOO_MANY_ENTITIES};
use super::timeline::{NO_BASELINE, Timeline, Update};
use crate::catalog::Catalog;
use crate::config::Config;
use crate::stats::Tally;
use crate::wire::{
    Allowance, BitReader, ChunkHeader, Columns, Decoded, Malformed, SEATS_PER_BLOCK,
};

/// Names a block as the server does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct BlockId {
    pub(super) class: u32,
    pub(super) number: u32,
}

/// The client's side of one of the server's blocks.
#[derive(Debug)]
pub(super) struct ReplicaBlock {
    pub(super) timeline: Timeline,
    pub(super) applied: AppliedValues,
    /// Whether it is among [`Store::uncompacted`].
    is_uncompacted: bool,
}

/// Every block that the server has sent values for.
#[derive(Debug)]
pub(super) struct Store {
    /// By class and number.
    blocks: Vec<Vec<Option<Box<ReplicaBlock>>>>,
    /// The tick and block of each update that waits to be applied, earliest first.
    due: BinaryHeap<Reverse<(u64, BlockId)>>,
    /// Of the ticks up to this one, only each seat's last value is kept.
    compacted_through: u64,
    /// The blocks that have updates after that tick.
    uncompacted: Vec<BlockId>,
    pub(super) memory: HistoryMemory,
    allowance: Allowance,
    highest_block_number: u32,
    tally: Tally,
    spare_rows: Vec<Records>,
}

impl Store {
    pub(super) fn new(catalog: &Catalog, config: &Config, entity_limit: u32) -> Self {
        Self {
            blocks: catalog.synced_classes().map(|_| Vec::new()).collect(),
            due: BinaryHeap::new(),
            compacted_through: 0,
            uncompacted: Vec::new(),
            memory: HistoryMemory::new(config.max_history_bytes),
            allowance: config.value_allowance(),
            highest_block_number: entity_limit / SEATS_PER_BLOCK as u32,
            tally: Tally::new(catalog),
            spare_rows: Vec::new(),
        }
    }

    pub(super) fn tally(&self) -> &Tally {
        &self.tally
    }

    #[inline]
    pub(super) fn block(&self, id: BlockId) -> Option<&ReplicaBlock> {
        self.blocks.get(id.class as usize)?.get(id.number as usize)?.as_deref()
    }

    #[inline]
    pub(super) fn block_mut(&mut self, id: BlockId) -> Option<&mut ReplicaBlock> {
        self.blocks.get_mut(id.class as usize)?.get_mut(id.number as usize)?.as_deref_mut()
    }

    /// The earliest tick whose values wait to be applied.
    pub(super) fn next_due_tick(&self) -> Option<u64> {
        self.due.peek().map(|&Reverse((tick, _))| tick)
    }

    /// Takes a block that has values to apply, from `tick` or before.
    pub(super) fn pop_due(&mut self, tick: u64) -> Option<BlockId> {
        if self.next_due_tick()? > tick {
            return None;
        }
        self.due.pop().map(|Reverse((_, block))| block)
    }

    /// Decodes the chunks of one tick.
    pub(super) fn receive(&mut self, catalog: &Catalog, tick: u64, chunks: &[u8]) -> Decoded<()> {
        let mut input = BitReader::new(chunks);
        while !input.rest().is_empty() {
            let header = ChunkHeader::read(&mut input, tick)?;
            let id = BlockId { class: header.class, number: header.block };
            if header.baseline.unwrap_or(tick) < self.compacted_through {
                return Err(Malformed("a packet is too old to use"));
            }
            if header.baseline.is_none() {
                self.add_block(catalog, id)?;
            }
            let update = self.decode(catalog, id, tick, header, &mut input)?;
            self.insert(id, update)?;
        }
        Ok(())
    }

    /// Lets go of what nothing will ask for again: all but the last values up to `tick`.
    pub(super) fn compact(&mut self, tick: u64) {
        if tick <= self.compacted_through {
            return;
        }
        self.compacted_through = tick;
        self.spare_rows.truncate(self.uncompacted.len() * 2);
        self.uncompacted.retain(|id| {
            let Some(block) = &mut self.blocks[id.class as usize][id.number as usize] else {
                return false;
            };
            block.is_uncompacted = block.timeline.compact(tick, |mut update| {
                self.memory.refund(update.bytes);
                update.values.resize(0);
                self.spare_rows.push(update.values);
            });
            block.is_uncompacted
        });
    }

    /// Gives back the memory of all values, once the connection has ended.
    pub(super) fn clear(&mut self) {
        self.blocks.fill_with(Vec::new);
        self.due = BinaryHeap::new();
        self.uncompacted = Vec::new();
        self.spare_rows = Vec::new();
    }

    fn decode(
        &mut self,
        catalog: &Catalog,
        id: BlockId,
        tick: u64,
        header: ChunkHeader,
        input: &mut BitReader<'_>,
    ) -> Decoded<Update> {
        let ChunkHeader { visibility, baseline, seats, were_still, .. } = header;
        let mut values = self.spare_rows.pop().unwrap_or_default();
        let timeline = &self.block(id).ok_or(NO_BASELINE)?.timeline;
        let codec = &catalog[id.class as usize].codec;
        values.reset(codec.shape(), 0);
        match baseline {
            Some(baseline) => timeline.gather(baseline, seats, &mut values)?,
            None => values.resize(seats.count_ones() as usize),
        }
        // Each update of a block makes its lookups longer, so each costs more.
        let crowding = timeline.len() * size_of::<usize>();
        let mut allowance = self.allowance;
        let tally = self.tally.columns_mut(id.class as usize);
        Columns::read(input, codec, &mut values, &mut allowance, tally)?;
        input.align();

        let rows = size_of_val(values.flat().words) + size_of_val(values.flat().lists);
        // The rest is shared with the baseline. A quantized list will also keep its floats.
        let decoded: usize = values.flat().lists.iter().map(List::unshared_bytes).sum();
        let lists = if codec.quantizes() { decoded * 2 } else { decoded };
        let bytes = size_of::<Update>() + rows + lists + crowding;
        Ok(Update { tick, seats, visibility, baseline, were_still, values, bytes })
    }

    fn insert(&mut self, id: BlockId, update: Update) -> Decoded<()> {
        self.memory.charge(update.bytes)?;
        self.due.push(Reverse((update.tick, id)));
        let block = self.block_mut(id).ok_or(NO_BASELINE)?;
        block.timeline.insert(update);
        if !block.is_uncompacted {
            block.is_uncompacted = true;
            self.uncompacted.push(id);
        }
        Ok(())
    }

    fn add_block(&mut self, catalog: &Catalog, id: BlockId) -> Decoded<()> {
        let (class, number) = (id.class as usize, id.number as usize);
        if class >= self.blocks.len() {
            return Err(Malformed("values are for an unknown class"));
        }
        if id.number > self.highest_block_number {
            return Err(TOO_MANY_ENTITIES);
        }
        if self.block(id).is_some() {
            return Ok(());
        }
        self.memory.charge(size_of::<ReplicaBlock>())?;
        let blocks = &mut self.blocks[class];
        blocks.resize_with(blocks.len().max(number + 1), || None);
        blocks[number] = Some(Box::new(ReplicaBlock {
            timeline: Timeline::default(),
            applied: AppliedValues::new(&catalog[class]),
            is_uncompacted: false,
        }));
        Ok(())
    }
}
