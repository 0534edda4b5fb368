//! The server's end of one connection, with what it has told that client.

use std::time::Duration;

use super::baselines::Baselines;
use super::in_flight::{ChunksInFlight, MessagesInFlight, PacketRecord};
use crate::connection::Connection;
use crate::wire::{Decoded, Message};

/// A connection, and what its acknowledgements mean for the client's values and events.
#[derive(Debug, Default)]
pub(super) struct Downlink {
    pub(super) connection: Connection<PacketRecord>,
    pub(super) baselines: Baselines,
    pub(super) chunks: ChunksInFlight,
    messages: MessagesInFlight,
    /// When the client last acknowledged a packet.
    last_ack: Duration,
    /// When its stream last moved, or was idle.
    stream_moved: Duration,
    /// The tick that was next when its newest packet arrived.
    arrival: u64,
}

impl Downlink {
    pub(super) fn new(now: Duration) -> Self {
        Self { last_ack: now, stream_moved: now, ..Self::default() }
    }

    pub(super) fn messages(&self) -> &MessagesInFlight {
        &self.messages
    }

    /// Puts a tick's event message in the stream.
    pub(super) fn push_events(&mut self, tick: u64, message: &Message<'_>) {
        self.connection.send_stream.push(message);
        self.messages.push(tick, self.connection.send_stream.end());
    }

    /// Notes a packet from the client, which came before `next_tick`.
    pub(super) fn mark_received(&mut self, number: u64, next_tick: u64) {
        if self.connection.mark_received(number) {
            self.arrival = next_tick;
        }
    }

    /// Moves on the baselines and the messages that the client says it has.
    pub(super) fn handle_acks(&mut self, acks: &[u8], now: Duration) -> Decoded<()> {
        let acked_before = self.connection.send_stream.acked();
        self.connection.handle_acks(acks, now, |_, record| {
            self.last_ack = now;
            for sent in self.chunks.of(record) {
                self.baselines.acknowledge(sent.block, sent.seats, record.tick);
            }
        })?;
        let acked = self.connection.send_stream.acked();
        if acked > acked_before {
            self.stream_moved = now;
        }
        self.messages.acknowledge(acked);
        Ok(())
    }

    pub(super) fn begin_send(&mut self, now: Duration, send_interval: Duration) {
        self.connection.begin_send(now, send_interval * 2, self.arrival);
        self.chunks.forget_before(self.connection.oldest_record());
    }

    /// Keeps a stream with nothing to acknowledge from counting as stuck.
    pub(super) fn excuse_idle_stream(&mut self, now: Duration) {
        if self.connection.send_stream.backlog() == 0 {
            self.stream_moved = now;
        }
    }

    /// Since when the client has acknowledged no packet, or nothing of the stream.
    pub(super) fn silent_since(&self) -> Duration {
        self.last_ack.min(self.stream_moved)
    }
}
