//! What both ends of a connection do alike: number packets, acknowledge them, notice their loss,
//! find the link's rate, and keep ordered streams.

mod congestion;
mod outbox;
mod patience;
mod received;
mod round_trip;
mod sent;
mod stream;

use std::time::Duration;

use congestion::Congestion;
use outbox::Outbox;
pub(crate) use patience::Patience;
use received::ReceivedPackets;
use round_trip::RoundTrip;
pub(crate) use sent::StreamRange;
use sent::{SentPacket, SentPackets};
pub(crate) use stream::ReceiveStream;
use stream::SendStream;

use crate::stats::LinkStats;
use crate::wire::{Acks, BitWriter, DataPacket, Decoded, Goodbye, HEADER_ROOM, Lane, Lanes};
use crate::wire::{Packet, Segment, TickHeader};

/// A longer frame counts as this long towards a timeout, so that one stall ends no connection.
pub(crate) const LONGEST_FRAME: Duration = Duration::from_secs(1);

/// A goodbye is not acknowledged, so it is sent this many times.
const GOODBYES: usize = 3;

/// Nor is the announcement of a stall, which its sender is not there to repeat.
const STALL_ANNOUNCEMENTS: usize = 8;

/// Even a full link gets a small packet this often, with the acknowledgements.
const KEEPALIVE: Duration = Duration::from_millis(60);

/// Hearing nothing for this long, and for four of the usual gaps between sends, is an outage.
const OUTAGE: Duration = Duration::from_millis(400);

/// A path with a shorter round trip than this is a local one.
const LOCAL_ROUND_TRIP: Duration = Duration::from_millis(10);

/// Events of up to this many bytes do not wait for the rate.
const SMALL_EVENTS: usize = 256;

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
    opened: Duration,
    /// The usual time between the server's sends, which is the longer of the two directions'.
    interval: Duration,
    sent: SentPackets<R>,
    received: ReceivedPackets,
    /// The frame in which the newest packet arrived. `None` until that frame begins.
    newest_arrived: Option<Duration>,
    /// When the first packet came, and when acknowledgements last did.
    first_heard: Option<Duration>,
    last_heard: Option<Duration>,
    last_sent: Duration,
    round_trip: RoundTrip,
    congestion: Congestion,
    stats: LinkStats,
    /// The acknowledgements that were read last.
    their_acks: Acks,
    /// The acknowledgements for the present send, and the same as bytes.
    our_acks: Acks,
    our_acks_coded: BitWriter,
    outbox: Outbox,
}

impl<R> Connection<R> {
    pub(crate) fn new(now: Duration, packet_size: usize, interval: Duration) -> Self {
        Self {
            send_streams: Lanes::default(),
            receive_streams: Lanes::default(),
            packet_size,
            now,
            opened: now,
            interval,
            sent: SentPackets::new(),
            received: ReceivedPackets::default(),
            newest_arrived: None,
            first_heard: None,
            last_heard: None,
            last_sent: now,
            round_trip: RoundTrip::default(),
            congestion: Congestion::new(now),
            stats: LinkStats::default(),
            their_acks: Acks::default(),
            our_acks: Acks::default(),
            our_acks_coded: BitWriter::default(),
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
        self.first_heard.get_or_insert(self.now);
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

    pub(crate) fn has_received(&self, number: u64) -> bool {
        self.received.contains(number)
    }

    /// Notes that a packet is to be acknowledged. True if it is the newest so far.
    pub(crate) fn mark_received(&mut self, number: u64) -> bool {
        let is_newest = number >= self.received.end();
        if is_newest {
            self.newest_arrived = None;
        }
        self.received.insert(number);
        is_newest
    }

    /// The acknowledgements that [`handle_acks`](Self::handle_acks) read last.
    pub(crate) fn their_acks(&self) -> &Acks {
        &self.their_acks
    }

    /// The record of the oldest packet that can still be acknowledged.
    pub(crate) fn oldest_record(&self) -> Option<&R> {
        self.sent.oldest_record()
    }

    /// Reads acknowledgements. `on_acked` gets the number and record of each packet that they are
    /// the first to name, oldest first.
    pub(crate) fn handle_acks(
        &mut self,
        coded: &[u8],
        mut on_acked: impl FnMut(u64, &R),
    ) -> Decoded<()> {
        self.their_acks.read(coded)?;
        let ends_outage = self.is_in_outage();
        self.last_heard = Some(self.now);
        let Self { now, their_acks: acks, send_streams, congestion, .. } = self;
        if ends_outage {
            congestion.on_outage_end(*now);
        }
        for lane in Lane::BOTH {
            send_streams[lane].acknowledge(acks.streams[lane]);
        }
        let mut newest = None;
        self.sent.acknowledge(&acks.runs, |number, packet| {
            congestion.on_acked(packet.departure);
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
        if ends_outage {
            // Waiting to hear what became of the last packets would cost another round trip.
            self.sent.give_up_all(|packet| resend(send_streams, packet));
        }
        Ok(())
    }

    /// Starts a send: finds the packets that are lost, and prepares the acknowledgements. `arrival`
    /// is for [`Acks::arrival`].
    pub(crate) fn begin_send(&mut self, arrival: u64) {
        let timeout = self.round_trip.loss_timeout() + self.interval;
        let has_no_queue = self.round_trip.latest() == Some(Duration::ZERO)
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
        if self.is_instant() {
            self.congestion.waive_debt();
        }
        self.congestion.refill(self.now, self.interval);

        self.our_acks.streams = self.receive_streams.map(ReceiveStream::received);
        self.our_acks.arrival = arrival;
        self.our_acks.delay = self.now - self.newest_arrived.unwrap_or(self.now);
        self.received.report(&mut self.our_acks.runs);
        self.our_acks_coded.clear();
        self.our_acks.write(&mut self.our_acks_coded);
    }

    /// Has the last few events go out again, if that is cheap. On a full link fewer bytes are
    /// cheap, but they are repeated more often, as a full queue drops packets in runs.
    pub(crate) fn repeat_recent_events(&mut self, most_bytes: usize) {
        let (sends, bytes) = match self.congestion.found_bandwidth() {
            Some(rate) => (8, (rate * self.interval.as_secs_f64() / 6.0).min(512.0) as usize),
            None => (2, 512),
        };
        self.send_streams.events.repeat_recent(sends, bytes.min(most_bytes));
    }

    /// The bytes that the link can take now. While it is above zero, one more packet may go.
    pub(crate) fn sendable_bytes(&self) -> f64 {
        if self.is_instant() {
            return f64::INFINITY;
        }
        let window = self.congestion.window(self.interval * 2 + self.round_trip.jitter() * 4);
        let mut room = window - self.sent.bytes_in_flight() as f64;
        // Perhaps only the acknowledgements are lost, so a keepalive may as well be of use.
        if self.is_in_outage() && self.now - self.last_sent >= KEEPALIVE {
            room = room.max(1.0);
        }
        self.congestion.credit().min(room)
    }

    /// How many of `wanted` stream bytes to send, if so many are `sendable`: whole packets of them.
    pub(crate) fn in_whole_packets(&self, wanted: usize, sendable: f64) -> usize {
        if sendable >= wanted as f64 {
            return wanted;
        }
        let packets = (sendable / self.packet_size as f64).ceil().max(0.0) as usize;
        wanted.min((packets * self.room(1)).saturating_sub(self.our_acks_coded.len()))
    }

    /// How many bytes of events to send now. A few go at once, unless the rate is far overdrawn.
    pub(crate) fn sendable_event_bytes(&self) -> usize {
        let pending = self.send_streams.events.pending();
        if pending <= SMALL_EVENTS && self.congestion.credit() > -2.0 * self.packet_size as f64 {
            return pending;
        }
        self.in_whole_packets(pending, self.sendable_bytes())
    }

    /// Whether a packet should go out, even if it holds only acknowledgements.
    pub(crate) fn is_packet_due(&self) -> bool {
        self.sendable_bytes() > 0.0 || self.now - self.last_sent >= KEEPALIVE
    }

    /// Notes whether the present send had to hold something back for the link.
    pub(crate) fn set_limited(&mut self, is_limited: bool) {
        self.congestion.set_limited(is_limited);
    }

    /// Lets the rate forget what was sent beyond it.
    pub(crate) fn waive_debt(&mut self) {
        self.congestion.waive_debt();
    }

    /// The room for stream bytes and body in a packet, by its place in the send.
    pub(crate) fn room(&self, part: usize) -> usize {
        let acks = if part == 0 { self.our_acks_coded.len() } else { 0 };
        self.packet_size - HEADER_ROOM - acks
    }

    /// The next bytes of a stream to send, at most `room` of them.
    pub(crate) fn next_range(&mut self, lane: Lane, room: usize) -> Option<StreamRange> {
        Some(StreamRange { lane, bytes: self.send_streams[lane].next_range(room)? })
    }

    /// Queues a packet whose body is `body` end to end, and gives its length.
    pub(crate) fn send<'a>(
        &mut self,
        packet: OutgoingPacket<R>,
        body: impl IntoIterator<Item = &'a [u8]>,
    ) -> usize {
        let OutgoingPacket { part, tick, stream, record } = packet;
        let headers = DataPacket {
            number: self.sent.next_number(),
            acks: (part == 0).then(|| self.our_acks_coded.as_bytes()),
            tick,
            segment: stream.as_ref().map(|&StreamRange { lane, ref bytes }| Segment {
                lane,
                offset: bytes.start,
                bytes: self.send_streams[lane].bytes(bytes),
            }),
            body: &[],
        };
        let len = self.outbox.push(|out| {
            headers.write(out);
            body.into_iter().for_each(|bytes| out.raw(bytes));
        });
        debug_assert!(len <= self.packet_size);
        self.sent.push(self.congestion.on_sent(self.now, len), stream, record);
        if part == 0 {
            self.received.mark_reported();
        }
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
        if self.outbox.is_empty() && matches!(Packet::read(packet), Ok(Packet::Data(_))) {
            self.send_goodbye(goodbye);
        }
    }

    pub(crate) fn poll_packet(&mut self) -> Option<&[u8]> {
        self.outbox.pop()
    }

    fn is_in_outage(&self) -> bool {
        self.last_heard.is_some_and(|last| self.now - last > OUTAGE.max(self.interval * 4))
    }

    /// Whether the other side answers within the frame, as it does in one process. Such a link has
    /// no rate to find, and is sent everything at once.
    fn is_instant(&self) -> bool {
        let answers_at_once = match self.round_trip.latest() {
            Some(round_trip) => round_trip.is_zero(),
            None => self.first_heard.unwrap_or(self.now) == self.opened,
        };
        let is_overdue = |sent_at: Duration| self.now - sent_at > self.interval * 2;
        answers_at_once
            && !self.sent.unanswered_since().is_some_and(is_overdue)
            && !self.congestion.was_congested_within(self.now, Duration::from_secs(1))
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
