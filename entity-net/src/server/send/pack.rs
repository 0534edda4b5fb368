//! The third stage: puts one client's stream bytes and chunks into packets that each stand alone.

use std::ops::Range;

use super::encode::Encoder;
use super::state::TickState;
use crate::connection::OutgoingPacket;
use crate::server::downlink::Downlink;
use crate::wire::TickHeader;

/// What the packets of a send say about the client's state.
#[derive(Clone, Copy, Debug)]
pub(super) struct Summary {
    /// For [`TickHeader::floor`].
    pub(super) floor: u64,
    /// Whether the send brings all of the client's predicted entities to its tick.
    pub(super) completes_predicted: bool,
}

/// What goes in one packet.
#[derive(Debug)]
struct Contents {
    stream: Range<u64>,
    /// A range of [`Encoder::for_packets`].
    chunks: Range<usize>,
    /// The bytes that are still free.
    room: usize,
}

/// Working memory for one send at a time.
#[derive(Debug, Default)]
pub(super) struct Packer {
    packets: Vec<Contents>,
}

impl Packer {
    /// Queues a send's packets, and gives their length: up to `stream_room` bytes of the stream,
    /// and then the encoder's chunks. A client that has no tick yet has no `summary`.
    pub(super) fn pack(
        &mut self,
        state: &TickState<'_>,
        encoder: &Encoder,
        summary: Option<Summary>,
        stream_room: usize,
        downlink: &mut Downlink,
    ) -> usize {
        self.add_stream(stream_room, downlink);
        let predicted_parts = self.add_chunks(encoder, downlink);
        let mut bytes = 0;
        for (part, contents) in self.packets.drain(..).enumerate() {
            let chunks = &encoder.for_packets()[contents.chunks];
            let tick = summary.map(|summary| TickHeader {
                tick: state.tick,
                time_scale: state.time_scale,
                floor: summary.floor,
                messages: downlink.messages().count(),
                needs: chunks.iter().map(|chunk| chunk.needs).max().unwrap_or(0),
                part: part as u32,
                predicted_parts: summary.completes_predicted.then_some(predicted_parts),
            });
            let record = downlink.chunks.record(state.tick, chunks.iter().map(|it| it.covers));
            let packet = OutgoingPacket { part, tick, stream: contents.stream, record };
            let body = chunks.iter().map(|chunk| encoder.cache.bytes_of(chunk.id));
            bytes += downlink.connection.send(state.now, packet, body);
        }
        bytes
    }

    /// Starts one packet at least, for the acknowledgements.
    fn add_stream(&mut self, mut stream_room: usize, downlink: &mut Downlink) {
        let connection = &mut downlink.connection;
        connection.send_stream.repeat_if_small(stream_room / 2);
        loop {
            let room = connection.room(self.packets.len());
            let Some(stream) = connection.send_stream.next_range(room.min(stream_room)) else {
                break;
            };
            let len = (stream.end - stream.start) as usize;
            stream_room -= len;
            self.packets.push(Contents { stream, chunks: 0..0, room: room - len });
        }
        if self.packets.is_empty() {
            self.packets.push(Contents { stream: 0..0, chunks: 0..0, room: connection.room(0) });
        }
    }

    /// Gives how many of the first packets it takes to have every predicted chunk.
    fn add_chunks(&mut self, encoder: &Encoder, downlink: &Downlink) -> u32 {
        let mut predicted_parts = 0;
        for (at, chunk) in encoder.for_packets().iter().enumerate() {
            let len = encoder.cache.chunk(chunk.id).len();
            match self.packets.last_mut() {
                Some(last) if len <= last.room => {
                    last.room -= len;
                    last.chunks.end = at + 1;
                }
                _ => {
                    let room = downlink.connection.room(self.packets.len()) - len;
                    self.packets.push(Contents { stream: 0..0, chunks: at..at + 1, room });
                }
            }
            if chunk.is_predicted {
                predicted_parts = self.packets.len() as u32;
            }
        }
        predicted_parts
    }
}
