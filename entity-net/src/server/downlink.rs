//! The server's end of one connection, with what it has told that client.

use std::time::Duration;

use super::baselines::Baselines;
use super::budget::Budget;
use super::in_flight::{ChunksInFlight, MessagesInFlight, PacketRecord};
use super::keyframes::{Keyframe, Keyframes, SeatKey};
use super::owed::Owed;
use super::settings::Settings;
use super::shares::Shares;
use crate::MAX_PACKET_BYTES;
use crate::connection::{Connection, KEEPALIVE, OutgoingPacket, StreamRange};
use crate::recent_ticks::RecentTicks;
use crate::wire::{DataPacket, EventMessage, HEADER_ROOM, Lane, Lanes, LargeMessage, Message};
use crate::wire::{MessageCoder, MessageCounts, seats_in};

/// The streams' most bytes in one send, however wide the link is.
pub(super) const MOST_STREAM_BYTES: usize = 48 * (MAX_PACKET_BYTES - HEADER_ROOM);

/// A chunk of one seat that is too large for a packet.
#[derive(Debug)]
pub(super) struct LargeChunk<'a> {
    pub(super) seat: SeatKey,
    pub(super) bytes: &'a [u8],
    pub(super) base: LargeBase,
    /// How many event messages the client must read first.
    pub(super) needs_events: u64,
    /// The values that it gives.
    pub(super) keyframe: Keyframe,
}

/// What a large chunk is a difference from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LargeBase {
    Zeros,
    Tick(u64),
    Keyframe,
}

/// A connection, and what its acknowledgements mean for the client's values and events.
#[derive(Debug)]
pub(super) struct Downlink {
    pub(super) connection: Connection<PacketRecord>,
    pub(super) baselines: Baselines,
    /// The highest floor that the client may have been told.
    pub(super) floor: u64,
    pub(super) owed: Owed,
    pub(super) chunks: ChunksInFlight,
    pub(super) budget: Budget,
    pub(super) shares: Shares,
    /// The last tick with an answer that the client holds back until it has a checkpoint.
    pub(super) checkpoint_wanted: Option<u64>,
    /// The ticks that did not get the input that the client gave for them.
    pub(super) late_inputs: RecentTicks,
    keyframes: Keyframes,
    message_coder: MessageCoder,
    messages: Lanes<MessagesInFlight>,
    /// The last large message that any event message waits for.
    awaited_large: u64,
    /// Where in each stream a leaver's last events end, with what they wait for.
    last_events_end: Lanes<u64>,
    interval: Duration,
    /// When the last send was, and whether the link's rate left bytes of the streams waiting.
    last_send: Duration,
    has_backlog: bool,
    /// When a tick's send last made a packet.
    last_tick_packet: Duration,
    /// When the client last acknowledged a packet.
    last_ack: Duration,
    /// When its streams last moved, or were idle.
    stream_moved: Duration,
    /// The tick that was next when its newest packet arrived.
    arrival: u64,
}

impl Downlink {
    pub(super) fn new(now: Duration, settings: &Settings) -> Self {
        let interval = settings.send_interval();
        Self {
            connection: Connection::new(now, settings.config.max_packet_bytes, interval),
            baselines: Baselines::default(),
            floor: 0,
            owed: Owed::default(),
            chunks: ChunksInFlight::default(),
            budget: Budget::new(settings.config.byte_budget),
            shares: Shares::default(),
            checkpoint_wanted: None,
            late_inputs: RecentTicks::default(),
            keyframes: Keyframes::default(),
            message_coder: MessageCoder::default(),
            messages: Lanes::default(),
            awaited_large: 0,
            last_events_end: Lanes::default(),
            interval,
            last_send: now,
            has_backlog: false,
            last_tick_packet: now,
            last_ack: now,
            stream_moved: now,
            arrival: 0,
        }
    }

    pub(super) fn keyframes(&self) -> &Keyframes {
        &self.keyframes
    }

    pub(super) fn messages(&self) -> &Lanes<MessagesInFlight> {
        &self.messages
    }

    /// How many messages of each stream the client is known to have read.
    pub(super) fn read(&self) -> MessageCounts {
        MessageCounts { events: self.messages.events.read(), large: self.messages.large.read() }
    }

    /// The bytes of large values that could go out now, and that some event waits for.
    pub(super) fn awaited_large_bytes(&self) -> usize {
        self.connection
            .send_streams
            .large
            .pending_before(self.messages.large.end_of(self.awaited_large))
    }

    /// Whether any events, or large values that they wait for, are yet to go out.
    pub(super) fn has_events_waiting(&self) -> bool {
        self.connection.send_streams.events.pending() + self.awaited_large_bytes() > 0
    }

    /// Puts a message in the stream of events, and gives where it ends.
    pub(super) fn push_message(&mut self, message: Message<'_>) -> u64 {
        let stream = &mut self.connection.send_streams.events;
        stream.push(|out| self.message_coder.write(out, message));
        stream.end()
    }

    pub(super) fn push_events(&mut self, message: EventMessage<'_>) {
        let end = self.push_message(Message::Events(message));
        self.messages.events.push(message.version.tick, end, message.needs_large);
        self.awaited_large = self.awaited_large.max(message.needs_large);
    }

    /// Puts a chunk in the stream of large values, and gives the number of its message.
    pub(super) fn push_large(&mut self, chunk: LargeChunk<'_>) -> u64 {
        let LargeChunk { seat, bytes, base, needs_events, keyframe } = chunk;
        if let LargeBase::Tick(tick) = base {
            let number = self.push_large_message(LargeMessage::Pin {
                needs_events,
                seat: keyframe.name,
                tick,
            });
            self.keyframes.note_pin(number, tick);
        }
        let number = self.push_large_message(LargeMessage::Values {
            needs_events,
            version: keyframe.version,
            from_keyframe: base != LargeBase::Zeros,
            chunk: bytes,
        });
        self.keyframes.insert(seat, number, keyframe);
        number
    }

    /// Drops all that is kept for seats that the client no longer sees.
    #[inline]
    pub(super) fn forget_seats(&mut self, block: u32, seats: u64) {
        self.baselines.remove(block, seats);
        self.owed.take(block, seats);
        for seat in seats_in(self.keyframes.among(block, seats)) {
            if let Some(keyframe) = self.keyframes.remove((block, seat)) {
                self.push_large_message(LargeMessage::Forget { seat: keyframe.name });
            }
        }
    }

    /// Notes a packet from the client, which came before `next_tick`.
    pub(super) fn mark_received(&mut self, packet: &DataPacket<'_>, next_tick: u64) {
        if self.connection.mark_received(packet) {
            self.arrival = next_tick;
        }
    }

    /// Moves on the baselines and the messages that the client says it has.
    pub(super) fn handle_acks(&mut self) {
        let now = self.connection.now();
        let backlog_before = self.connection.backlog();
        let read = self.read();
        self.connection.handle_acks(|_, record| {
            self.last_ack = now;
            for sent in self.chunks.of(record) {
                self.baselines.acknowledge(sent, record.tick, record.needs, read);
            }
        });
        if self.connection.backlog() < backlog_before {
            self.stream_moved = now;
            self.note_messages_read();
        }
    }

    pub(super) fn begin_send(&mut self) {
        self.last_send = self.connection.now();
        self.connection.set_reserved(self.shares.saved());
        self.connection.begin_send(self.arrival);
        self.chunks.forget_before(self.connection.oldest_record());
        self.budget.earn(self.last_send, self.interval);
    }

    /// Notes what a send left waiting.
    pub(super) fn end_send(&mut self, has_values_waiting: bool) {
        let streams = &self.connection.send_streams;
        let has_bytes_waiting = streams.events.pending() + streams.large.pending() > 0;
        let is_link_the_limit = self.connection.sendable_bytes() < self.budget.credit();
        self.has_backlog = is_link_the_limit && has_bytes_waiting;
        self.connection.set_limited(self.has_backlog || (is_link_the_limit && has_values_waiting));
    }

    /// Whether the link's rate held back bytes of the streams, in a frame before this one.
    pub(super) fn is_backlog_due(&self) -> bool {
        self.has_backlog && self.last_send < self.connection.now()
    }

    /// Whether a tick's send should make a packet, even with nothing in it but the headers. The
    /// packets between ticks do not stand in for it, as the client's clock needs the tick.
    pub(super) fn is_tick_packet_due(&self) -> bool {
        let is_keepalive_due = self.connection.now() - self.last_tick_packet >= KEEPALIVE;
        (self.connection.is_packet_due() || is_keepalive_due) && self.budget.credit() > 0.0
    }

    pub(super) fn note_tick_packet(&mut self) {
        self.last_tick_packet = self.connection.now();
    }

    /// Has the events so far go out before the values that are queued after them.
    pub(super) fn note_last_events(&mut self) {
        self.last_events_end = Lanes {
            events: self.connection.send_streams.events.end(),
            large: self.messages.large.end_of(self.awaited_large),
        };
    }

    /// Sends only bytes of the streams: as many as the rate allows, or else `at_least` so many.
    pub(super) fn send_streams(&mut self, at_least: usize) {
        self.begin_send();
        let allowed =
            self.connection.in_whole_packets(MOST_STREAM_BYTES, self.connection.sendable_bytes());
        let mut left = allowed.min(self.budget.credit() as usize).max(at_least);
        let mut bytes = Lanes::<usize>::default();
        for ends in [self.last_events_end, Lanes { events: u64::MAX, large: u64::MAX }] {
            for lane in Lane::BOTH {
                let pending = self.connection.send_streams[lane].pending_before(ends[lane]);
                let more = left.min(pending - bytes[lane]);
                bytes[lane] += more;
                left -= more;
            }
        }
        self.send_stream_bytes(bytes);
        self.end_send(false);
    }

    /// Makes all the packets of a send that has begun, from so many `bytes` of each stream at most.
    pub(super) fn send_stream_bytes(&mut self, bytes: Lanes<usize>) {
        let mut part = 0;
        for lane in Lane::BOTH {
            let mut left = bytes[lane];
            while let Some(stream) =
                self.connection.next_range(lane, self.connection.room(part).min(left))
            {
                left -= stream.len();
                self.send_without_values(part, Some(stream));
                part += 1;
            }
        }
    }

    /// Sends an empty packet, whose acknowledgement shows which earlier ones were lost.
    pub(super) fn send_probe(&mut self) {
        self.send_without_values(0, None);
    }

    /// Keeps streams with nothing to acknowledge from counting as stuck.
    pub(super) fn excuse_idle_streams(&mut self) {
        if self.connection.backlog() == 0 {
            self.stream_moved = self.connection.now();
        }
    }

    /// For how long the client has acknowledged no packet, or nothing of the streams.
    pub(super) fn silence(&self) -> Duration {
        self.connection.now() - self.last_ack.min(self.stream_moved)
    }

    /// A message is read once it has arrived, and so has what it waits for in the other stream. So
    /// progress in either may let the other go on.
    fn note_messages_read(&mut self) {
        let Lanes { events, large } = &mut self.messages;
        let acked = self.connection.send_streams.map(|stream| stream.acked());
        loop {
            events.acknowledge(acked.events, large.read());
            let large_before = large.read();
            large.acknowledge(acked.large, events.read());
            if large.read() == large_before {
                break;
            }
        }
        self.keyframes.acknowledge(large.read());
    }

    fn send_without_values(&mut self, part: usize, stream: Option<StreamRange>) {
        let record = self.chunks.record(0, MessageCounts::default(), std::iter::empty());
        let len = self.connection.send(OutgoingPacket { part, tick: None, stream, record }, |_| ());
        self.budget.spend(len);
    }

    fn push_large_message(&mut self, message: LargeMessage<'_>) -> u64 {
        let stream = &mut self.connection.send_streams.large;
        stream.push(|out| message.write(out));
        self.messages.large.push(0, stream.end(), message.needs_events());
        self.messages.large.count()
    }
}
