//! The second stage: turns what was chosen for one client into bytes.

mod chunks;

pub(super) use chunks::{ChunkCache, ChunkId};

use super::choose::{Candidate, ChosenEvents};
use super::chunk_key::ChunkKey;
use super::state::TickState;
use crate::catalog::Catalog;
use crate::peer::DisconnectReason;
use crate::server::baselines::Baseline;
use crate::server::downlink::Downlink;
use crate::server::in_flight::SentSeats;
use crate::wire::{BitWriter, Message};

/// A chunk that goes out in a packet of this send.
#[derive(Clone, Copy, Debug)]
pub(super) struct ReadyChunk {
    pub(super) id: ChunkId,
    /// What its acknowledgement vouches for: its own seats, and its baseline's unchanged ones.
    pub(super) covers: SentSeats,
    /// The number of the event message that its baseline comes in, or 0.
    pub(super) needs: u64,
    pub(super) is_predicted: bool,
}

/// What did not fit in a send.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Leftovers {
    pub(super) any: bool,
    pub(super) any_predicted: bool,
}

/// The chunks of a tick, and those of them that one client is about to get.
#[derive(Debug)]
pub(super) struct Encoder {
    pub(super) cache: ChunkCache,
    /// The chunks of the client's event message, end to end.
    for_message: BitWriter,
    for_packets: Vec<ReadyChunk>,
    too_large: Vec<(ChunkKey, ChunkId)>,
}

impl Encoder {
    pub(super) fn new(catalog: &Catalog) -> Self {
        Self {
            cache: ChunkCache::new(catalog),
            for_message: BitWriter::default(),
            for_packets: Vec::new(),
            too_large: Vec::new(),
        }
    }

    /// Forgets the last client's chunks.
    pub(super) fn begin_client(&mut self) {
        self.for_message.clear();
        self.for_packets.clear();
    }

    /// The chunks for the client's packets, the predicted ones first.
    pub(super) fn for_packets(&self) -> &[ReadyChunk] {
        &self.for_packets
    }

    /// The length of the event message so far, without its header.
    pub(super) fn message_len(&self, events: &ChosenEvents) -> usize {
        self.for_message.len() + events.bytes().len()
    }

    /// Adds the chunks that the client's events need to its event message.
    pub(super) fn encode_required(
        &mut self,
        state: &TickState<'_>,
        keys: &[ChunkKey],
        downlink: &mut Downlink,
    ) -> Result<(), DisconnectReason> {
        for &key in keys {
            for id in self.cache.get_or_encode(state, key)? {
                self.add_to_message(state.tick, key, id, downlink);
            }
        }
        Ok(())
    }

    /// Encodes candidates in order, until `credit` bytes are used. What is too large for a packet
    /// goes in the event message.
    pub(super) fn encode_candidates(
        &mut self,
        state: &TickState<'_>,
        candidates: &[Candidate],
        mut credit: f64,
        downlink: &mut Downlink,
    ) -> Result<Leftovers, DisconnectReason> {
        let mut leftovers = Leftovers::default();
        self.too_large.clear();
        for candidate in candidates {
            if credit <= 0.0 || !self.encode_candidate(state, candidate, &mut credit, downlink)? {
                leftovers.any = true;
                leftovers.any_predicted |= candidate.is_predicted;
            }
        }
        // Only now, since this moves the baselines that the candidates name by their places.
        for at in 0..self.too_large.len() {
            let (key, id) = self.too_large[at];
            self.add_to_message(state.tick, key, id, downlink);
        }
        if self.for_packets.iter().any(|chunk| chunk.is_predicted) {
            self.for_packets.sort_by_key(|chunk| !chunk.is_predicted);
        }
        Ok(leftovers)
    }

    /// Puts the event message in the client's stream, unless it is empty.
    pub(super) fn finish_message(&self, tick: u64, events: &ChosenEvents, downlink: &mut Downlink) {
        if self.message_len(events) > 0 {
            let message = Message::Events {
                tick,
                chunks: self.for_message.as_bytes(),
                event_count: events.count(),
                events: events.bytes(),
            };
            downlink.push_events(tick, &message);
        }
    }

    /// False if the credit ran out before the last of its chunks.
    fn encode_candidate(
        &mut self,
        state: &TickState<'_>,
        candidate: &Candidate,
        credit: &mut f64,
        downlink: &mut Downlink,
    ) -> Result<bool, DisconnectReason> {
        let Candidate { key, place, is_predicted, .. } = *candidate;
        let chunks = self.cache.get_or_encode(state, key)?;
        let Baseline { seats: mut unchanged, needs, .. } = downlink.baselines.of(key.block)[place];
        downlink.baselines.mark_sent(key.block, place, state.tick);
        if chunks.is_empty() {
            downlink.baselines.skip_to(key.block, place, state.tick);
        }
        for id in chunks.clone() {
            unchanged &= !self.cache.chunk(id).seats;
        }
        for id in chunks {
            if *credit <= 0.0 {
                return Ok(false);
            }
            let chunk = self.cache.chunk(id);
            if !chunk.fits_a_packet() {
                self.too_large.push((key, id));
                continue;
            }
            let seats = chunk.seats | std::mem::take(&mut unchanged);
            let covers = SentSeats { block: key.block, seats };
            self.for_packets.push(ReadyChunk { id, covers, needs, is_predicted });
            *credit -= chunk.len() as f64;
            self.cache.count_use(id);
        }
        Ok(true)
    }

    /// The message is sure to arrive, so this tick is its seats' baseline at once.
    fn add_to_message(&mut self, tick: u64, key: ChunkKey, id: ChunkId, downlink: &mut Downlink) {
        self.cache.count_use(id);
        self.for_message.raw(self.cache.bytes_of(id));
        let number = downlink.messages().count() + 1;
        let seats = self.cache.chunk(id).seats;
        downlink
            .baselines
            .insert(key.block, Baseline::in_message(seats, key.visibility, tick, number));
    }
}
