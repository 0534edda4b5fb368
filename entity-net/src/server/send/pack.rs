//! The third stage: puts one client's stream bytes and chunks into packets that each stand alone.

use std::ops::Range;

use super::encode::{ChunkCache, ReadyChunk};
use super::state::TickState;
use crate::connection::{OutgoingPacket, StreamRange};
use crate::server::downlink::Downlink;
use crate::spans::stage;
use crate::wire::{Lane, Lanes, MessageCounts, TickHeader};

/// What the packets of a send say about the client's state.
#[derive(Clone, Copy, Debug)]
pub(super) struct Summary {
    /// For [`TickHeader::floor`].
    pub(super) floor: u64,
    /// Whether the send brings all of the client's predicted entities to its tick.
    pub(super) completes_predicted: bool,
    /// For [`TickHeader::predicted_large`].
    pub(super) predicted_large: u64,
}

/// All that goes out in one send.
#[derive(Clone, Copy, Debug)]
pub(super) struct Load<'a> {
    /// `None` for a client that has no tick yet.
    pub(super) summary: Option<Summary>,
    pub(super) chunks: &'a [ReadyChunk],
    /// The most bytes of each stream.
    pub(super) streams: Lanes<usize>,
}

/// What goes in one packet.
#[derive(Debug)]
struct Contents {
    stream: Option<StreamRange>,
    /// A range of [`Load::chunks`], and what they need together.
    chunks: Range<usize>,
    needs: MessageCounts,
    /// The bytes that are still free.
    room: usize,
}

impl Contents {
    fn empty(room: usize) -> Self {
        Self { stream: None, chunks: 0..0, needs: MessageCounts::default(), room }
    }

    /// A packet waits for all that its chunks need, so one that waits for a large value is kept
    /// from those that do not.
    fn takes(&self, chunk: &ReadyChunk, len: usize) -> bool {
        len <= self.room
            && (self.chunks.is_empty() || (self.needs.large > 0) == (chunk.needs.large > 0))
    }
}

/// Working memory for one send at a time.
#[derive(Debug, Default)]
pub(super) struct Packer {
    packets: Vec<Contents>,
}

impl Packer {
    /// Queues a send's packets: the events, then the chunks, and last the large values, since a
    /// full queue drops the last. There is one packet at least, for the acknowledgements.
    pub(super) fn pack(
        &mut self,
        state: &TickState<'_>,
        cache: &ChunkCache,
        load: Load<'_>,
        downlink: &mut Downlink,
    ) {
        stage!(server, "pack");
        self.packets.push(Contents::empty(downlink.connection.room(0)));
        self.add_stream(Lane::Events, load.streams.events, downlink);
        let predicted_parts = self.add_chunks(cache, load.chunks, downlink);
        self.add_stream(Lane::Large, load.streams.large, downlink);

        for (part, Contents { stream, chunks, needs, .. }) in self.packets.drain(..).enumerate() {
            let chunks = &load.chunks[chunks];
            let tick = load.summary.map(|summary| TickHeader {
                tick: state.tick(),
                time_scale: state.time_scale,
                floor: summary.floor,
                messages: downlink.messages().events.count(),
                needs,
                part: part as u32,
                predicted_parts: summary.completes_predicted.then_some(predicted_parts),
                predicted_large: summary.predicted_large,
                late_inputs: downlink.late_inputs.back_from(state.tick()),
            });
            let seats = chunks.iter().map(|chunk| chunk.covers);
            let record = downlink.chunks.record(state.tick(), needs, seats);
            let packet = OutgoingPacket { part, tick, stream, record };
            let len = downlink.connection.send(packet, |body| {
                chunks.iter().for_each(|chunk| cache.bits_of(chunk.id).append_to(body));
            });
            downlink.budget.spend(len);
        }
    }

    /// A packet holds one segment at most.
    fn add_stream(&mut self, lane: Lane, mut bytes: usize, downlink: &mut Downlink) {
        let connection = &mut downlink.connection;
        while bytes > 0 {
            let full = connection.room(self.packets.len());
            let has_room = |last: &&mut Contents| last.stream.is_none() && last.room >= full / 4;
            let last = self.packets.last_mut().filter(has_room);
            let room = last.as_ref().map_or(full, |last| last.room);
            let Some(stream) = connection.next_range(lane, room.min(bytes)) else { return };
            bytes -= stream.len();
            let packet = match last {
                Some(last) => last,
                None => self.packets.push_mut(Contents::empty(full)),
            };
            packet.room -= stream.len();
            packet.stream = Some(stream);
        }
    }

    /// Gives how many of the first packets it takes to have every predicted chunk.
    fn add_chunks(
        &mut self,
        cache: &ChunkCache,
        chunks: &[ReadyChunk],
        downlink: &Downlink,
    ) -> u32 {
        let mut predicted_parts = 0;
        for (at, chunk) in chunks.iter().enumerate() {
            let len = cache.chunk(chunk.id).len();
            if !self.packets.last().is_some_and(|last| last.takes(chunk, len)) {
                self.packets.push(Contents::empty(downlink.connection.room(self.packets.len())));
            }
            let last = self.packets.len() - 1;
            let packet = &mut self.packets[last];
            let first = if packet.chunks.is_empty() { at } else { packet.chunks.start };
            packet.chunks = first..at + 1;
            packet.needs = packet.needs.and(chunk.needs);
            packet.room -= len;
            if chunk.is_predicted {
                predicted_parts = self.packets.len() as u32;
            }
        }
        predicted_parts
    }
}
