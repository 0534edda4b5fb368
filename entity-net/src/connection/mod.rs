//! What both ends of a connection do alike: number packets, acknowledge them, notice their loss,
//! find the link's rate, and keep ordered streams.

mod congestion;
mod outbox;
mod pacing;
mod patience;
mod received;
mod references;
mod round_trip;
mod sent;
mod stream;

use std::time::Duration;

use congestion::Congestion;
use outbox::Outbox;
pub(crate) use pacing::KEEPALIVE;
use pacing::SMALL_EVENTS;
pub(crate) use patience::Patience;
use received::ReceivedPackets;
use references::{OurReferences, TheirReferences};
use round_trip::RoundTrip;
pub(crate) use sent::StreamRange;
use sent::{SentPacket, SentPackets};
pub(crate) use stream::ReceiveStream;
use stream::SendStream;

use crate::stats::LinkStats;
use crate::wire::{Acks, BitWriter, DataPacket, Decoded, Goodbye, HEADER_ROOM, Lane, Lanes};
use crate::wire::{Packet, Reference, Segment, TickHeader};

/// A longer frame counts as this long towards a timeout, so that one stall ends no connection.
pub(crate) const LONGEST_FRAME: Duration = Duration::from_secs(1);

/// A goodbye is not acknowledged, so it is sent this many times.
const GOODBYES: usize = 3;

/// Nor is the announcement of a stall, which its sender is not there to repeat.
const STALL_ANNOUNCEMENTS: usize = 8;

/// Hearing nothing for this long, and for four of the usual gaps between sends, is an outage.
const OUTAGE: Duration = Duration::from_millis(400);

/// A path with a shorter round trip than this is a local one.
const LOCAL_ROUND_TRIP: Duration = Duration::from_millis(10);

/// A packet to send, apart from its body.
#[derive(Debug)]
pub(crate) struct OutgoingPacket<R> {
    /// Its place among the packets of one send. The first carries the acknowledgements.
    pub(crate) part: usize,
    pub(crate) tick: Option<TickHeader>,
    pub(crate) stream: Option<StreamRange>,
    /// What to hand back when it is acknowledged.
    pub(crate) record: R,
}

/// One end of a connection. `R` is what its user records about each packet that it sends.
#[derive(Debug)]
pub(crate) struct Connection<R> {
    pub(crate) send_streams: Lanes<SendStream>,
    pub(crate) receive_streams: Lanes<ReceiveStream>,
    packet_size: usize,
    /// The real time that frames have taken.
    now: Duration,
    /// Whether the other side is known to be in this process.
    is_in_memory: bool,
    /// The usual time between the server's sends, which is the longer of the two directions'.
    interval: Duration,
    sent: SentPackets<R>,
    received: ReceivedPackets,
    /// The frame in which the newest packet arrived. `None` until that frame begins.
    newest_arrived: Option<Duration>,
    /// When acknowledgements last came, and when the last outage ended.
    last_heard: Option<Duration>,
    outage_end: Duration,
    last_sent: Duration,
    round_trip: RoundTrip,
    congestion: Congestion,
    /// The credit that is being saved up for a later send.
    reserved: f64,
    stats: LinkStats,
    /// The acknowledgements that were read last.
    their_acks: Acks,
    /// The acknowledgements for the present send, and the room that they take.
    our_acks: Acks,
    our_acks_bytes: usize,
    our_references: OurReferences,
    their_references: TheirReferences,
    scratch: BitWriter,
    outbox: Outbox,
}

impl<R> Connection<R> {
    pub(crate) fn new(now: Duration, packet_size: usize, interval: Duration) -> Self {
        Self {
            send_streams: Lanes::default(),
            receive_streams: Lanes::default(),
            packet_size,
            now,
            is_in_memory: false,
            interval,
            sent: SentPackets::new(),
            received: ReceivedPackets::default(),
            newest_arrived: None,
            last_heard: None,
            outage_end: now,
            last_sent: now,
            round_trip: RoundTrip::default(),
            congestion: Congestion::new(now),
            reserved: 0.0,
            stats: LinkStats::default(),
            their_acks: Acks::default(),
            our_acks: Acks::default(),
            our_acks_bytes: 0,
            our_references: OurReferences::default(),
            their_references: TheirReferences::default(),
            scratch: BitWriter::default(),
            outbox: Outbox::default(),
        }
    }

    pub(crate) fn now(&self) -> Duration {
        self.now
    }

    /// Starts a frame. What arrived since the last one counts as having arrived now.
    pub(crate) fn begin_frame(&mut self, now: Duration) {
        self.now = now;
        self.newest_arrived.get_or_insert(now);
    }

    pub(crate) fn set_interval(&mut self, interval: Duration) {
        self.interval = interval;
    }

    pub(crate) fn stats(&self) -> &LinkStats {
        &self.stats
    }

    pub(crate) fn count_arrival(&mut self, bytes: usize) {
        self.stats.packets_received += 1;
        self.stats.bytes_received += bytes as u64;
    }

    pub(crate) fn count_rejection(&mut self) {
        self.stats.packets_rejected += 1;
    }

    pub(crate) fn count_correction(&mut self) {
        self.stats.corrections += 1;
    }

    /// The bytes of both streams that are not yet acknowledged.
    pub(crate) fn backlog(&self) -> usize {
        self.send_streams.events.backlog() + self.send_streams.large.backlog()
    }

    /// The number that the next packet gets.
    pub(crate) fn next_number(&self) -> u64 {
        self.sent.next_number()
    }

    pub(crate) fn has_received(&self, number: u64) -> bool {
        self.received.contains(number)
    }

    /// Reads a packet. Its acknowledgements are then [`their_acks`](Self::their_acks).
    pub(crate) fn read_packet<'a>(&mut self, bytes: &'a [u8]) -> Decoded<Packet<'a>> {
        Packet::read(bytes, |name| self.their_references.find(name), &mut self.their_acks)
    }

    /// Notes that the packet which was read last is to be acknowledged. True if it is the newest.
    pub(crate) fn mark_received(&mut self, packet: &DataPacket<'_>) -> bool {
        let number = packet.number;
        if packet.has_acks && !self.received.contains(number) {
            self.their_references.insert(Reference::of(packet, &self.their_acks), packet.reference);
        }
        let is_newest = number >= self.received.end();
        if is_newest {
            self.newest_arrived = None;
        }
        self.received.insert(number);
        is_newest
    }

    /// The acknowledgements that were read last.
    pub(crate) fn their_acks(&self) -> &Acks {
        &self.their_acks
    }

    /// The record of the oldest packet that can still be acknowledged.
    pub(crate) fn oldest_record(&self) -> Option<&R> {
        self.sent.oldest_record()
    }

    /// Acts on the acknowledgements that were read last. `on_acked` gets the number and record of
    /// each packet that they are the first to name, oldest first.
    pub(crate) fn handle_acks(&mut self, mut on_acked: impl FnMut(u64, &R)) {
        let ends_silence = self.is_in_outage();
        if ends_silence || self.do_acks_skip_an_outage() {
            self.outage_end = self.now;
            self.congestion.on_outage_end(self.now);
        }
        self.last_heard = Some(self.now);
        let Self { now, their_acks: acks, send_streams, congestion, .. } = self;
        for lane in Lane::BOTH {
            send_streams[lane].acknowledge(acks.streams[lane]);
        }
        let mut newest = None;
        self.sent.acknowledge(&acks.runs, |number, packet| {
            congestion.on_acked(packet.departure);
            self.our_references.note_acked(number);
            if let Some(stream) = &packet.stream {
                send_streams[stream.lane].mark_delivered(stream.bytes.clone());
            }
            if number + 1 == acks.runs[0].end {
                newest = Some(packet.departure);
            }
            on_acked(number, &packet.record);
        });
        if let Some(packet) = newest {
            let sample = (*now - packet.time).saturating_sub(acks.delay);
            self.round_trip.add_sample(sample, packet.bytes);
            congestion.on_round_trip(*now, packet, sample, self.round_trip.jitter());
            self.stats.round_trip = self.round_trip.smoothed();
        }
        if ends_silence {
            // Waiting to hear what became of the last packets would cost another round trip.
            self.sent.give_up_all(|packet| resend(send_streams, packet));
        }
    }

    /// Starts a send: finds the packets that are lost, and prepares the acknowledgements. `tick`
    /// is for [`Acks::tick`].
    pub(crate) fn begin_send(&mut self, tick: u64) {
        let timeout = self.round_trip.loss_timeout() + self.interval;
        let has_no_queue = self.was_answered_at_once() == Some(true)
            || (self.is_in_outage() && self.congestion.base_delay() < LOCAL_ROUND_TRIP);
        let is_heard = self.last_heard.is_some_and(|last| self.now - last <= timeout);
        self.sent.detect_losses(self.now, timeout, has_no_queue, |packet| {
            // What is lost in a silence says nothing about the rate.
            if is_heard {
                self.congestion.on_lost(self.now, packet.departure);
            }
            resend(&mut self.send_streams, packet);
        });
        // While nothing is acknowledged, a few bytes are cheaper to repeat than to wait for.
        let events = &mut self.send_streams.events;
        if events.backlog() <= SMALL_EVENTS
            && self.sent.unanswered_since().is_some_and(|since| self.now - since > timeout)
        {
            events.mark_lost(events.acked()..events.sent());
        }
        self.stats.loss = self.sent.loss();
        self.stats.bandwidth = self.congestion.found_bandwidth().map(|rate| rate as u64);
        self.earn_credit();

        self.our_acks.streams = self.receive_streams.map(ReceiveStream::received);
        self.our_acks.tick = tick;
        self.our_acks.delay = self.now - self.newest_arrived.unwrap_or(self.now);
        self.received.report(&mut self.our_acks.runs);
        self.our_acks_bytes = self.our_acks.most_bytes();
    }

    /// The room for stream bytes and body in a packet, by its place in the send.
    pub(crate) fn room(&self, part: usize) -> usize {
        let acks = if part == 0 { self.our_acks_bytes } else { 0 };
        self.packet_size - HEADER_ROOM - acks
    }

    /// The next bytes of a stream to send, at most `room` of them.
    pub(crate) fn next_range(&mut self, lane: Lane, room: usize) -> Option<StreamRange> {
        Some(StreamRange { lane, bytes: self.send_streams[lane].next_range(room)? })
    }

    /// Queues a packet with the body that `write_body` writes, and gives its length.
    pub(crate) fn send(
        &mut self,
        packet: OutgoingPacket<R>,
        write_body: impl FnOnce(&mut BitWriter),
    ) -> usize {
        let OutgoingPacket { part, tick, stream, record } = packet;
        let headers = DataPacket {
            number: self.sent.next_number(),
            reference: self.our_references.in_use(),
            has_acks: part == 0,
            tick,
            segment: stream.as_ref().map(|&StreamRange { lane, ref bytes }| Segment {
                lane,
                offset: bytes.start,
                bytes: self.send_streams[lane].bytes(bytes),
            }),
            body: &[],
        };
        let len = self.outbox.push(|out| {
            headers.write(out, &self.our_acks, &mut self.scratch);
            write_body(out);
        });
        if headers.has_acks {
            self.our_references.note_sent(Reference::of(&headers, &self.our_acks));
            self.received.mark_reported();
        }
        debug_assert!(len <= self.packet_size);
        self.sent.push(self.congestion.on_sent(self.now, len), stream, record);
        self.last_sent = self.now;
        self.count_departure(len);
        len
    }

    /// Drops all that is unread or unacknowledged. Nothing but goodbyes may be sent afterwards.
    pub(crate) fn close(&mut self) {
        self.send_streams = Lanes::default();
        self.receive_streams = Lanes::default();
    }

    /// Queues a goodbye, after the packets that are waiting.
    pub(crate) fn send_goodbye(&mut self, goodbye: &Goodbye) {
        for _ in 0..GOODBYES {
            let len = self.outbox.push(|out| goodbye.write(out, self.packet_size));
            self.count_departure(len);
        }
    }

    /// Queues the news that this side may send nothing for a while.
    pub(crate) fn announce_stall(&mut self, time: Duration) {
        for _ in 0..STALL_ANNOUNCEMENTS {
            let len = self.outbox.push(|out| Packet::write_stall(out, time));
            self.count_departure(len);
        }
    }

    /// Answers a peer that has evidently not heard the goodbye.
    pub(crate) fn repeat_goodbye(&mut self, goodbye: &Goodbye, packet: &[u8]) {
        if self.outbox.is_empty() && matches!(self.read_packet(packet), Ok(Packet::Data(_))) {
            self.send_goodbye(goodbye);
        }
    }

    pub(crate) fn poll_packet(&mut self) -> Option<&[u8]> {
        self.outbox.pop()
    }

    fn is_in_outage(&self) -> bool {
        self.last_heard.is_some_and(|last| self.now - last > self.shortest_outage())
    }

    /// Whether the acknowledgements just read are the first after an outage in our direction alone.
    /// The other side is heard all through that, so it shows only as a long gap in what arrived.
    fn do_acks_skip_an_outage(&self) -> bool {
        self.sent.skipped_by(&self.their_acks.runs).is_some_and(|gap| {
            gap.end.saturating_sub(gap.start.max(self.outage_end)) > self.shortest_outage()
        })
    }

    fn shortest_outage(&self) -> Duration {
        OUTAGE.max(self.interval * 4)
    }

    fn count_departure(&mut self, bytes: usize) {
        self.stats.packets_sent += 1;
        self.stats.bytes_sent += bytes as u64;
    }
}

/// Has a lost packet's stream bytes go out again. Its values need not, as newer ones replace them.
fn resend<R>(streams: &mut Lanes<SendStream>, packet: &SentPacket<R>) {
    if let Some(stream) = &packet.stream {
        streams[stream.lane].mark_lost(stream.bytes.clone());
    }
}
