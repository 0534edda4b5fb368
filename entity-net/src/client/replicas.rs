//! All that a client has received of the server's entities.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use entity_core::EntityId;
use entity_core::extend::{Records, RowMut, Sampler};

use super::shown::Shown;
use super::timeline::{Frame, Timeline};
use crate::Config;
use crate::catalog::{Catalog, copy_field};
use crate::stats::Tally;
use crate::wire::{Allowance, BLOCK, BitReader, ChunkHeader, Columns, Decoded, Malformed};

/// A class and the number of one of its blocks.
pub(super) type BlockKey = (u32, u32);

#[derive(Debug)]
pub(super) struct Block {
    pub(super) timeline: Timeline,
    pub(super) shown: Shown,
    is_busy: bool,
}

/// Where one of the server's entities has its values.
#[derive(Clone, Copy, Debug)]
pub(super) struct Replica {
    pub(super) id: EntityId,
    pub(super) block: BlockKey,
    pub(super) row: u8,
}

/// It is a resource of the world, so that drawing and hooks can sample it.
#[derive(Debug)]
pub(super) struct Replicas {
    pub(super) catalog: Arc<Catalog>,
    /// By class and number.
    blocks: Vec<Vec<Option<Box<Block>>>>,
    /// By index.
    pub(super) entities: Vec<Option<Replica>>,
    /// The frames that wait to be applied.
    pub(super) due: BinaryHeap<Reverse<(u64, BlockKey)>>,
    /// The blocks that have frames after `folded`.
    busy: Vec<BlockKey>,
    /// Of the ticks before this one, only each row's last value is kept.
    folded: u64,
    /// The memory in use, roughly.
    pub(super) bytes: usize,
    max_bytes: usize,
    allowance: Allowance,
    entity_limit: u32,
    pub(super) send_every: u64,
    /// The moment being drawn, in the server's ticks.
    pub(super) drawn: f64,
    pub(super) tally: Tally,
    spare: Vec<Records>,
    ends: RefCell<Records>,
}

impl Replicas {
    pub(super) const OVER_LIMIT: Malformed =
        Malformed("the server's recent ticks take more than `Config::max_history_bytes`");
    pub(super) const TOO_MANY: Malformed = Malformed(
        "the server has more entities than this world allows: give both the same `entity_limit`",
    );

    pub(super) fn new(catalog: Arc<Catalog>, config: &Config, entity_limit: u32) -> Self {
        Self {
            blocks: catalog
                .classes
                .iter()
                .filter(|class| !class.info.local)
                .map(|_| Vec::new())
                .collect(),
            tally: Tally::new(&catalog),
            catalog,
            entities: Vec::new(),
            due: BinaryHeap::new(),
            busy: Vec::new(),
            folded: 0,
            bytes: 0,
            max_bytes: config.max_history_bytes,
            allowance: config.value_allowance(),
            entity_limit,
            send_every: 1,
            drawn: 0.0,
            spare: Vec::new(),
            ends: RefCell::default(),
        }
    }

    pub(super) fn charge(&mut self, bytes: usize) -> Decoded<()> {
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes <= self.max_bytes { Ok(()) } else { Err(Self::OVER_LIMIT) }
    }

    #[inline]
    pub(super) fn block(&self, (class, number): BlockKey) -> Option<&Block> {
        self.blocks.get(class as usize)?.get(number as usize)?.as_deref()
    }

    #[inline]
    pub(super) fn block_mut(&mut self, (class, number): BlockKey) -> Option<&mut Block> {
        self.blocks.get_mut(class as usize)?.get_mut(number as usize)?.as_deref_mut()
    }

    pub(super) fn at(&self, index: u32) -> Option<Replica> {
        *self.entities.get(index as usize)?
    }

    pub(super) fn find(&self, id: EntityId) -> Option<(Replica, &Block)> {
        let replica = self.at(id.index()).filter(|replica| replica.id == id)?;
        Some((replica, self.block(replica.block)?))
    }

    /// Gives an entity its seat.
    pub(super) fn seat(&mut self, id: EntityId, class: u32, seat: u32) -> Decoded<Replica> {
        if id.index() >= self.entity_limit {
            return Err(Self::TOO_MANY);
        }
        let replica =
            Replica { id, block: (class, seat / BLOCK as u32), row: (seat % BLOCK as u32) as u8 };
        let is_free = self.at(id.index()).is_none();
        let block = self.block_mut(replica.block).filter(|_| is_free);
        if !block.is_some_and(|block| block.shown.occupy(replica.row.into(), id)) {
            return Err(Malformed("an entity appears where there is one, or without values"));
        }
        self.entities.resize(self.entities.len().max(id.index() as usize + 1), None);
        self.entities[id.index() as usize] = Some(replica);
        Ok(replica)
    }

    pub(super) fn unseat(&mut self, replica: Replica) {
        self.entities[replica.id.index() as usize] = None;
        if let Some(block) = self.block_mut(replica.block) {
            block.shown.vacate(replica.row.into());
        }
    }

    /// Decodes the chunks of one tick.
    pub(super) fn receive(&mut self, tick: u64, chunks: &[u8]) -> Decoded<()> {
        let (mut input, catalog) = (BitReader::new(chunks), Arc::clone(&self.catalog));
        while !input.rest().is_empty() {
            let ChunkHeader { class, block, variant, baseline, rows, woken } =
                ChunkHeader::read(&mut input, tick)?;
            let key = (class, block);
            if baseline.unwrap_or(tick) < self.folded {
                return Err(Malformed("a packet is too old to use"));
            } else if baseline.is_none() {
                self.add_block(key)?;
            }
            let mut values = self.spare.pop().unwrap_or_default();
            let timeline =
                &self.block(key).ok_or(Malformed("a difference has no baseline"))?.timeline;
            let codec = &catalog.classes[class as usize].codec;
            values.reset(codec.shape(), 0);
            match baseline {
                Some(baseline) => timeline.gather(baseline, rows, &mut values)?,
                None => values.resize(rows.count_ones() as usize),
            }
            // Each frame of a block makes its lookups longer, so each costs more.
            let crowding = timeline.len() * size_of::<usize>();
            let mut allowance = self.allowance;
            Columns::read(
                &mut input,
                codec,
                &mut values,
                &mut allowance,
                &mut self.tally.0[class as usize],
            )?;
            input.align();

            let flat = values.flat();
            let own = size_of::<Frame>() + size_of_val(flat.words) + size_of_val(flat.lists);
            let bytes = own + crowding + (self.allowance.bytes - allowance.bytes);
            self.charge(bytes)?;
            self.due.push(Reverse((tick, key)));
            let Some(block) = self.block_mut(key) else { continue };
            block.timeline.insert(Frame { tick, rows, variant, baseline, woken, values, bytes });
            if !std::mem::replace(&mut block.is_busy, true) {
                self.busy.push(key);
            }
        }
        Ok(())
    }

    fn add_block(&mut self, key @ (class, number): BlockKey) -> Decoded<()> {
        if class as usize >= self.blocks.len() {
            return Err(Malformed("values are for an unknown class"));
        } else if number > self.entity_limit / BLOCK as u32 {
            return Err(Self::TOO_MANY);
        } else if self.block(key).is_some() {
            return Ok(());
        }
        self.charge(size_of::<Block>())?;
        let (blocks, number) = (&mut self.blocks[class as usize], number as usize);
        blocks.resize_with(blocks.len().max(number + 1), || None);
        let shown = Shown::new(&self.catalog.classes[class as usize]);
        blocks[number] =
            Some(Box::new(Block { timeline: Timeline::default(), shown, is_busy: false }));
        Ok(())
    }

    /// Lets go of what nothing will ask for again: all but the last values up to `tick`.
    pub(super) fn fold(&mut self, tick: u64) {
        if tick <= self.folded {
            return;
        }
        self.folded = tick;
        self.spare.truncate(self.busy.len() * 2);
        self.busy.retain(|&(class, number)| {
            let Some(block) = &mut self.blocks[class as usize][number as usize] else {
                return false;
            };
            block.is_busy = block.timeline.fold(tick, |mut frame| {
                self.bytes -= frame.bytes;
                frame.values.resize(0);
                self.spare.push(frame.values);
            });
            block.is_busy
        });
    }

    /// Sets an entity's rewound fields to what was drawn at `time`.
    pub(super) fn rewind_to(&self, time: f64, id: EntityId, mut out: RowMut<'_>) -> Option<()> {
        let (replica, block) = self.find(id)?;
        let (class, row) =
            (&self.catalog.classes[replica.block.0 as usize], usize::from(replica.row));
        let applied = block.timeline.latest(time.ceil() as u64, row)?;
        let mut values = Records::new(class.codec.shape(), 0);
        values.push(applied.row(row));
        if !class.is_exact(applied.variant) {
            class.codec.dequantize(values.row_mut(0));
        }
        for field in class.info.fields.iter().filter(|field| field.rewind) {
            if class.hidden_fields(applied.variant).all(|hidden| hidden.name != field.name) {
                copy_field(field, values.row(0), &mut out);
            }
        }
        self.sample_at(time, id, out);
        Some(())
    }

    /// The last tick at which a row still had its value of `from`, as far as is known.
    fn departure(&self, timeline: &Timeline, row: usize, [from, to]: [&Frame; 2]) -> u64 {
        let woke = (to.woken >> row & 1 == 1).then(|| to.tick.saturating_sub(self.send_every));
        let known = from.tick.max(to.baseline.max(woke).unwrap_or(0));
        if known + self.send_every >= to.tick {
            return known;
        }
        // The packet that woke it may be late or lost. It was at rest in those that left it out.
        let before = from.tick.checked_sub(1).and_then(|tick| timeline.latest(tick, row));
        let rested =
            known > from.tick || before.is_some_and(|before| before.row(row) == from.row(row));
        known.max(timeline.last_before(to.tick).filter(|_| rested).unwrap_or(0))
    }

    /// Sets an entity's interpolated leaves to their values at `time`.
    fn sample_at(&self, time: f64, id: EntityId, out: RowMut<'_>) -> Option<()> {
        let (replica, block) = self.find(id)?;
        let (class, row) =
            (&self.catalog.classes[replica.block.0 as usize], usize::from(replica.row));
        let mut from = block.timeline.latest(time as u64, row)?;
        let mut to = block.timeline.next(time as u64, row).unwrap_or(from);
        let teleports = |frame: &Frame| frame.row(row).words.last().copied();
        let mut fraction = 1.0;
        match to.baseline.filter(|_| to.tick > from.tick && teleports(from) == teleports(to)) {
            Some(_) => {
                let start = self.departure(&block.timeline, row, [from, to]) as f64;
                fraction = ((time - start) / (to.tick as f64 - start)).clamp(0.0, 1.0);
            }
            // A jump shows from the moment that its tick is applied.
            None if time.ceil() >= to.tick as f64 => from = to,
            None => to = from,
        }

        let mut ends = self.ends.borrow_mut();
        ends.reset(class.codec.shape(), 2);
        for (at, frame) in [from, to].into_iter().enumerate() {
            ends.row_mut(at).words.copy_from_slice(frame.row(row).words);
            if !class.is_exact(frame.variant) {
                class.codec.dequantize(ends.row_mut(at));
            }
        }
        let visible =
            |word| !class.hidden_fields(to.variant).any(|field| field.words.contains(&word));
        class.info.schema.root().blend(
            [ends.row(0).words, ends.row(1).words],
            fraction as f32,
            out.words,
            visible,
        );
        Some(())
    }
}

impl Sampler for Replicas {
    fn sample(&self, id: EntityId, row: RowMut<'_>) -> bool {
        self.sample_at(self.drawn, id, row).is_some()
    }
}
