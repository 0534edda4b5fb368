//! Decodes chunks, and keeps them by block for as long as they may be needed.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use entity_core::extend::{List, Records};

use super::applied::AppliedValues;
use super::limits::{HistoryMemory, TOO_MANY_ENTITIES};
use super::timeline::{NO_BASELINE, Timeline, Update};
use crate::catalog::Catalog;
use crate::config::Config;
use crate::stats::Tally;
use crate::wire::{
    Allowance, BitReader, ChunkBits, ChunkHeader, Columns, Decoded, Malformed, SEATS_PER_BLOCK,
};
use crate::wire::{Births, LargeMessage, SeatName, Version, Young};

const TOO_OLD: Malformed = Malformed("a baseline is too old to use");

/// Names a block as the server does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct BlockId {
    pub(super) class: u32,
    pub(super) number: u32,
}

impl BlockId {
    fn of(header: &ChunkHeader) -> Self {
        Self { class: header.class, number: header.block }
    }
}

/// The client's side of one of the server's blocks.
#[derive(Debug)]
pub(super) struct ReplicaBlock {
    pub(super) timeline: Timeline,
    pub(super) applied: AppliedValues,
    /// Whether it is among [`Store::uncompacted`].
    is_uncompacted: bool,
}

/// One row, and what it counts against the history limit.
#[derive(Debug)]
struct Keyframe {
    row: Records,
    bytes: usize,
}

/// Every block that the server has sent values for.
#[derive(Debug)]
pub(super) struct Store {
    /// By class and number.
    blocks: Vec<Vec<Option<Box<ReplicaBlock>>>>,
    /// The version and block of each update that waits to be applied, earliest first.
    due: BinaryHeap<Reverse<(Version, BlockId)>>,
    /// Of the ticks up to this one, only each seat's last value is kept.
    compacted_through: u64,
    /// The blocks that have updates after that tick.
    uncompacted: Vec<BlockId>,
    /// The last row that the stream of large values carried for each seat, as on the wire.
    keyframes: BTreeMap<SeatName, Keyframe>,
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
            keyframes: BTreeMap::new(),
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

    /// Whether it can still give the values of `tick` as a baseline.
    pub(super) fn still_has(&self, tick: u64) -> bool {
        tick >= self.compacted_through
    }

    /// The earliest version whose values wait to be applied.
    pub(super) fn next_due(&self) -> Option<Version> {
        self.due.peek().map(|&Reverse((version, _))| version)
    }

    /// Takes a block that has values to apply, from `version` or before.
    pub(super) fn pop_due(&mut self, version: Version) -> Option<BlockId> {
        if self.next_due()? > version {
            return None;
        }
        self.due.pop().map(|Reverse((_, block))| block)
    }

    /// Decodes the chunks of a packet or an event message.
    pub(super) fn receive(
        &mut self,
        catalog: &Catalog,
        version: Version,
        chunks: &[u8],
    ) -> Decoded<()> {
        ChunkBits::read_each(chunks, |input| {
            let header = ChunkHeader::read(input, version.tick)?;
            let oldest = header.earlier().or(header.baseline).unwrap_or(version.tick);
            if !self.still_has(oldest) {
                return Err(TOO_OLD);
            }
            let births = self.block(BlockId::of(&header)).and_then(|block| {
                block.timeline.births_between(oldest, version.tick, header.seats)
            });
            let births = births.as_ref();
            let newborns = match (births, header.trend.and(header.baseline)) {
                (Some(births), Some(baseline)) => births.without_trend(baseline),
                _ => 0,
            };
            self.receive_rows(catalog, version, header.only(!newborns), births, input)?;
            if newborns != 0 {
                let header = ChunkHeader { trend: None, ..header.only(newborns) };
                self.receive_rows(catalog, version, header, births, input)?;
            }
            Ok(())
        })
    }

    fn receive_rows(
        &mut self,
        catalog: &Catalog,
        version: Version,
        header: ChunkHeader,
        births: Option<&Births>,
        input: &mut BitReader<'_>,
    ) -> Decoded<()> {
        let id = BlockId::of(&header);
        let old = match header.baseline {
            _ if header.seats == 0 => return Err(NO_BASELINE),
            Some(tick) => self.gather(catalog, id, header.seats, tick, births)?,
            None => self.zeros(catalog, id, header.seats)?,
        };
        let expected = self.expect(catalog, &header, &old, births)?;
        let update = self.decode(catalog, version, header, (old, expected), input)?;
        self.insert(id, update)
    }

    /// The `old` rows of a chunk, carried on by its trend if it has one.
    fn expect(
        &mut self,
        catalog: &Catalog,
        header: &ChunkHeader,
        old: &Records,
        births: Option<&Births>,
    ) -> Decoded<Option<Records>> {
        let (Some(trend), Some(baseline)) = (header.trend, header.baseline) else {
            return Ok(None);
        };
        let (seats, earlier) = (header.seats, baseline - u64::from(trend.gap));
        let mut rows = self.gather(catalog, BlockId::of(header), seats, earlier, births)?;
        let codec = catalog[header.class as usize].codec_for(header.visibility);
        let young = births.map(|births| Young { births, seats, baseline });
        trend.carry_on(codec, rows.flat_mut().words, old.flat().words, young);
        Ok(Some(rows))
    }

    /// Decodes a message of the stream of large values. Its values may be of any age.
    pub(super) fn receive_large(
        &mut self,
        catalog: &Catalog,
        message: LargeMessage<'_>,
    ) -> Decoded<()> {
        match message {
            LargeMessage::Pin { seat, tick, .. } => {
                if !self.still_has(tick) {
                    return Err(TOO_OLD);
                }
                let id = BlockId { class: seat.class, number: seat.block };
                let row = self.gather(catalog, id, 1 << seat.seat, tick, None)?;
                self.set_keyframe(seat, Some(row))
            }
            LargeMessage::Values { version, from_keyframe, chunk, .. } => {
                let mut input = BitReader::new(chunk);
                let header = ChunkHeader::read(&mut input, version.tick)?;
                if !header.seats.is_power_of_two() {
                    return Err(Malformed("a large value is for several entities"));
                }
                let ChunkHeader { class, block, seats, .. } = header;
                let id = BlockId { class, number: block };
                let seat = SeatName { class, block, seat: seats.trailing_zeros() as u8 };
                let old = if from_keyframe {
                    self.keyframes.get(&seat).ok_or(NO_BASELINE)?.row.clone()
                } else {
                    self.zeros(catalog, id, seats)?
                };
                let update = self.decode(catalog, version, header, (old, None), &mut input)?;
                let row = update.values.clone();
                self.insert(id, update)?;
                self.set_keyframe(seat, Some(row))
            }
            LargeMessage::Forget { seat } => self.set_keyframe(seat, None),
        }
    }

    /// Lets go of what nothing will ask for again: all but the last values up to `tick`.
    pub(super) fn compact(&mut self, tick: u64) {
        if tick <= self.compacted_through {
            return;
        }
        self.compacted_through = tick;
        self.spare_rows.truncate(self.uncompacted.len() * 2 + 1);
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

    /// Lets go of a block's amendments that others up to `applied` have replaced. No tick passes in a
    /// pause, so nothing else would.
    pub(super) fn drop_old_amendments(&mut self, id: BlockId, applied: Version) {
        let Some(block) = self.block_mut(id) else { return };
        let bytes = block.timeline.drop_old_amendments(applied);
        self.memory.refund(bytes);
    }

    /// Gives back the memory of all values, once the connection has ended.
    pub(super) fn clear(&mut self) {
        self.blocks.fill_with(Vec::new);
        self.due = BinaryHeap::new();
        self.uncompacted = Vec::new();
        self.keyframes.clear();
        self.spare_rows = Vec::new();
    }

    /// The values of some seats as of `tick`, or of their `births` where those are later.
    fn gather(
        &mut self,
        catalog: &Catalog,
        id: BlockId,
        seats: u64,
        tick: u64,
        births: Option<&Births>,
    ) -> Decoded<Records> {
        let mut rows = self.spare_rows.pop().unwrap_or_default();
        let timeline = &self.block(id).ok_or(NO_BASELINE)?.timeline;
        rows.reset(catalog[id.class as usize].codec.shape(), 0);
        timeline.gather(tick, births, seats, &mut rows)?;
        Ok(rows)
    }

    /// What whole values are differences from. Their block may be a new one.
    fn zeros(&mut self, catalog: &Catalog, id: BlockId, seats: u64) -> Decoded<Records> {
        self.add_block(catalog, id)?;
        let mut rows = self.spare_rows.pop().unwrap_or_default();
        rows.reset(catalog[id.class as usize].codec.shape(), seats.count_ones() as usize);
        Ok(rows)
    }

    /// A keyframe counts only for its row. Its lists are those of the seat's values, or at worst one
    /// older version of them, and like the world's own they are bounded by the limit on a value.
    fn set_keyframe(&mut self, seat: SeatName, row: Option<Records>) -> Decoded<()> {
        if let Some(old) = self.keyframes.remove(&seat) {
            self.memory.refund(old.bytes);
        }
        let Some(row) = row else { return Ok(()) };
        let bytes =
            size_of::<Keyframe>() + size_of_val(row.flat().words) + size_of_val(row.flat().lists);
        self.keyframes.insert(seat, Keyframe { row, bytes });
        self.memory.charge(bytes)
    }

    /// Reads the columns of a chunk, which are differences from `values` or from those `expected`.
    fn decode(
        &mut self,
        catalog: &Catalog,
        version: Version,
        header: ChunkHeader,
        (mut values, expected): (Records, Option<Records>),
        input: &mut BitReader<'_>,
    ) -> Decoded<Update> {
        let ChunkHeader { class, visibility, baseline, is_first, seats, were_still, .. } = header;
        let codec = catalog[class as usize].codec_for(visibility);
        let mut allowance = self.allowance;
        let tally = self.tally.columns_mut(class as usize);
        let words = expected.as_ref().map(|rows| rows.flat().words);
        Columns::read(input, codec, &mut values, words, &mut allowance, tally)?;
        if let Some(mut rows) = expected {
            rows.resize(0);
            self.spare_rows.push(rows);
        }

        let rows = size_of_val(values.flat().words) + size_of_val(values.flat().lists);
        // The rest is shared with the baseline. A quantized list will also keep its floats.
        let decoded: usize = values.flat().lists.iter().map(List::unshared_bytes).sum();
        let lists = if codec.quantizes() { decoded * 2 } else { decoded };
        let bytes = size_of::<Update>() + rows + lists;
        Ok(Update { version, seats, visibility, baseline, is_first, were_still, values, bytes })
    }

    fn insert(&mut self, id: BlockId, update: Update) -> Decoded<()> {
        self.memory.charge(update.bytes)?;
        self.due.push(Reverse((update.version, id)));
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
