//! Encodes each chunk once a tick, however many of one thread's clients need it.

use std::collections::BTreeMap;
use std::ops::Range;

use super::rows::{ChunkRows, Source};
use crate::catalog::{Catalog, NetClass};
use crate::peer::DisconnectReason;
use crate::server::keyframes::Keyframe;
use crate::server::send::chunk_key::ChunkKey;
use crate::server::send::state::TickState;
use crate::stats::Tally;
use crate::wire::{
    BitWriter, ChunkBits, ChunkHeader, HEADER_ROOM, Trend, Version, Visibility, mask_of, seats_in,
};

/// Names a chunk in the [`ChunkCache`], until the tick ends.
pub(crate) type ChunkId = usize;

/// One encoded chunk. It fits in a packet unless it holds a single, large entity.
#[derive(Debug)]
pub(crate) struct Chunk {
    pub(crate) seats: u64,
    bytes: Range<usize>,
    bit_len: usize,
    class: usize,
    /// Where its part of [`ChunkCache::column_bits`] begins.
    first_column: usize,
    /// To how many clients it has gone.
    uses: u64,
    fits_a_packet: bool,
}

impl Chunk {
    pub(crate) fn len(&self) -> usize {
        self.bytes.len()
    }

    /// Its one seat, if it is too large for a packet.
    pub(crate) fn large_seat(&self) -> Option<usize> {
        if self.fits_a_packet { None } else { seats_in(self.seats).next() }
    }
}

/// All that decides the bytes of a difference from a keyframe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct KeyframeKey {
    key: ChunkKey,
    old_version: Version,
    old_visibility: Visibility,
}

/// The chunks of one tick.
#[derive(Debug)]
pub(crate) struct ChunkCache {
    chunks: Vec<Chunk>,
    bytes: BitWriter,
    /// The bits that each column of each chunk took.
    column_bits: Vec<u64>,
    /// By block, the chunks that each key has.
    by_block: Vec<Vec<(ChunkKey, Range<ChunkId>)>>,
    blocks_in_use: Vec<u32>,
    from_keyframes: BTreeMap<KeyframeKey, ChunkId>,
    tally: Tally,
    /// Working memory.
    rows: ChunkRows,
}

impl ChunkCache {
    pub(crate) fn new(catalog: &Catalog) -> Self {
        Self {
            chunks: Vec::new(),
            bytes: BitWriter::default(),
            column_bits: Vec::new(),
            by_block: Vec::new(),
            blocks_in_use: Vec::new(),
            from_keyframes: BTreeMap::new(),
            tally: Tally::new(catalog),
            rows: ChunkRows::default(),
        }
    }

    pub(crate) fn tally(&self) -> &Tally {
        &self.tally
    }

    pub(crate) fn begin_tick(&mut self, block_count: usize) {
        self.by_block.resize_with(block_count, Vec::new);
    }

    /// Counts what was sent, and forgets it.
    pub(crate) fn end_tick(&mut self) {
        for chunk in self.chunks.drain(..) {
            let totals = self.tally.columns_mut(chunk.class).iter_mut();
            for (total, bits) in totals.zip(&self.column_bits[chunk.first_column..]) {
                *total += bits * chunk.uses;
            }
        }
        for block in self.blocks_in_use.drain(..) {
            self.by_block[block as usize].clear();
        }
        self.from_keyframes.clear();
        self.bytes.clear();
        self.column_bits.clear();
    }

    #[inline]
    pub(crate) fn chunk(&self, id: ChunkId) -> &Chunk {
        &self.chunks[id]
    }

    #[inline]
    pub(crate) fn bits_of(&self, id: ChunkId) -> ChunkBits<'_> {
        let chunk = &self.chunks[id];
        ChunkBits { bytes: &self.bytes.as_bytes()[chunk.bytes.clone()], len: chunk.bit_len }
    }

    /// Counts a chunk as sent once more.
    #[inline]
    pub(crate) fn count_use(&mut self, id: ChunkId) {
        self.chunks[id].uses += 1;
    }

    /// The chunks for a key: none if the client would see no difference, and several if one would
    /// not fit in a packet.
    #[inline]
    pub(in crate::server::send) fn get_or_encode(
        &mut self,
        state: &TickState<'_>,
        key: ChunkKey,
    ) -> Result<Range<ChunkId>, DisconnectReason> {
        if key.seats == 0 {
            return Ok(0..0);
        }
        let known = &self.by_block[key.block as usize];
        if let Some((_, chunks)) = known.iter().find(|(other, _)| *other == key) {
            return Ok(chunks.clone());
        }
        let first = self.chunks.len();
        self.encode(state, key)?;
        let known = &mut self.by_block[key.block as usize];
        if known.is_empty() {
            self.blocks_in_use.push(key.block);
        }
        known.push((key, first..self.chunks.len()));
        Ok(first..self.chunks.len())
    }

    /// The chunk for a key of one seat with no baseline, as the difference from that seat's keyframe.
    pub(in crate::server::send) fn get_or_encode_from(
        &mut self,
        state: &TickState<'_>,
        key: ChunkKey,
        keyframe: &Keyframe,
    ) -> Result<ChunkId, DisconnectReason> {
        let (old_version, old_visibility) = (keyframe.version, keyframe.visibility);
        let whole_key = KeyframeKey { key, old_version, old_visibility };
        if let Some(&id) = self.from_keyframes.get(&whole_key) {
            return Ok(id);
        }
        let source = Source::of(state, key.block);
        self.rows.gather_from_keyframe(source, key, keyframe);
        let allowance = state.settings.config.value_allowance();
        allowance.admits(self.rows.new_rows()).map_err(|list| too_large(source.class, list))?;
        let chunk = self.write(state, source, key, None);
        self.from_keyframes.insert(whole_key, self.chunks.len());
        self.chunks.push(chunk);
        Ok(self.chunks.len() - 1)
    }

    fn encode(&mut self, state: &TickState<'_>, mut key: ChunkKey) -> Result<(), DisconnectReason> {
        let source = Source::of(state, key.block);
        self.rows.gather(source, key);
        let unseen = self.rows.unseen_changes(source, key);
        if unseen == key.seats {
            return Ok(());
        }
        if unseen != 0 {
            key.seats &= !unseen;
            self.rows.gather(source, key);
        }
        let is_single = key.seats.is_power_of_two();
        match state.settings.config.value_allowance().admits(self.rows.new_rows()) {
            Err(list) if is_single => return Err(too_large(source.class, list)),
            Err(_) => return self.encode_in_parts(state, key, 2),
            Ok(()) => {}
        }

        let trend = self.rows.find_trend(source, key);
        let chunk = self.write(state, source, key, trend);
        if chunk.fits_a_packet || (is_single && trend.is_none()) {
            self.chunks.push(chunk);
            return Ok(());
        }
        self.bytes.truncate(chunk.bytes.start);
        self.column_bits.truncate(chunk.first_column);
        if is_single {
            // A large value may arrive long after the client has let go of a second baseline.
            return self.encode(state, ChunkKey { earlier: None, ..key });
        }
        // An eighth to spare, since the parts will not be of one size.
        self.encode_in_parts(state, key, (chunk.len() * 9 / 8).div_ceil(largest_in_a_packet(state)))
    }

    fn encode_in_parts(
        &mut self,
        state: &TickState<'_>,
        key: ChunkKey,
        parts: usize,
    ) -> Result<(), DisconnectReason> {
        let seats_each = (key.seats.count_ones() as usize).div_ceil(parts);
        let mut left = key.seats;
        while left != 0 {
            let seats = mask_of(seats_in(left).take(seats_each));
            self.encode(state, ChunkKey { seats, ..key })?;
            left &= !seats;
        }
        Ok(())
    }

    /// Appends the gathered rows to `bytes`.
    fn write(
        &mut self,
        state: &TickState<'_>,
        source: Source<'_>,
        key: ChunkKey,
        trend: Option<Trend>,
    ) -> Chunk {
        let Source { class, block, .. } = source;
        let ChunkKey { seats, baseline, is_first, visibility, .. } = key;
        let mut were_still = 0;
        if class.blends && !is_first {
            let send_every = u64::from(state.settings.config.send_every);
            let last_send = state.tick().saturating_sub(send_every);
            let send_before = last_send.saturating_sub(send_every);
            were_still = seats & !block.changed_between(send_before, last_send);
        }
        let header = ChunkHeader {
            class: block.class() as u32,
            block: block.number(),
            visibility,
            baseline,
            trend,
            is_first,
            seats,
            were_still,
        };
        let (start, first_column) = (self.bytes.len(), self.column_bits.len());
        header.write(&mut self.bytes, state.tick());
        self.column_bits.resize(first_column + class.columns(), 0);
        let bits = &mut self.column_bits[first_column..];
        self.rows.write(&mut self.bytes, source, key, bits);
        let bit_len = self.bytes.bit_len() - start * 8;
        self.bytes.align();
        let bytes = start..self.bytes.len();
        let fits_a_packet = bytes.len() <= largest_in_a_packet(state);
        Chunk { seats, bytes, bit_len, class: block.class(), first_column, uses: 0, fits_a_packet }
    }
}

fn largest_in_a_packet(state: &TickState<'_>) -> usize {
    state.settings.config.max_packet_bytes - HEADER_ROOM
}

/// The reason for a value whose list at the place `list` passes a limit.
fn too_large(class: &NetClass, list: usize) -> DisconnectReason {
    let field = class.info.fields.iter().find(|field| field.lists.contains(&list));
    DisconnectReason::Limit(format!(
        "`{}.{}` is too large or nests too deep to send: keep it smaller, or raise \
         `Config::max_value_bytes` or `Config::max_nesting`",
        class.info.name,
        field.map_or("", |field| field.name)
    ))
}
