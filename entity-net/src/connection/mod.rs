//! What both ends of a connection do alike: number packets, acknowledge them, notice their loss,
//! measure the link, and keep an ordered stream.

mod outbox;
mod received;
mod round_trip;
mod sent;
mod stream;

use std::ops::Range;
use std::time::Duration;

use outbox::Outbox;
use received::ReceivedPackets;
use round_trip::RoundTrip;
use sent::SentPackets;
use stream::{ReceiveStream, SendStream};

use crate::MAX_PACKET_BYTES;
use crate::peer::DisconnectReason;
use crate::stats::LinkStats;
use crate::wire::{Acks, BitWriter, Decoded, HEADER_ROOM, Packet, TickHeader};

/// A longer frame counts as this long towards a timeout, so that one stall ends no connection.
pub(crate) const LONGEST_FRAME: Duration = Duration::from_secs(1);

/// A goodbye is not acknowledged, so it is sent this many times.
const GOODBYES: usize = 3;

/// A packet to send, apart from its body.
#[derive(Debug)]
pub(crate) struct OutgoingPacket<R> {
    /// Its place among the packets of one send. The first carries the acknowledgements.
    pub(crate) part: usize,
    pub(crate) tick: Option<TickHeader>,
    /// The bytes of the stream that it carries.
    pub(crate) stream: Range<u64>,
    /// What to hand back when it is acknowledged.
    pub(crate) record: R,
}

/// One end of a connection. `R` is what its user records about each packet that it sends.
#[derive(Debug, Default)]
pub(crate) struct Connection<R> {
    pub(crate) send_stream: SendStream,
    pub(crate) receive_stream: ReceiveStream,
    sent: SentPackets<R>,
    received: ReceivedPackets,
    round_trip: RoundTrip,
    stats: LinkStats,
    /// The acknowledgements that were read last.
    their_acks: Acks,
    /// The acknowledgements for the present send, and the same as bytes.
    our_acks: Acks,
    our_acks_coded: BitWriter,
    outbox: Outbox,
}

impl<R> Connection<R> {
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

    pub(crate) fn has_received(&self, number: u64) -> bool {
        self.received.contains(number)
    }

    /// Notes that a packet is to be acknowledged. True if it is the newest so far.
    pub(crate) fn mark_received(&mut self, number: u64) -> bool {
        let is_newest = number >= self.received.end();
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
        now: Duration,
        on_acked: impl FnMut(u64, &R),
    ) -> Decoded<()> {
        self.their_acks.read(coded)?;
        self.send_stream.acknowledge(self.their_acks.stream);
        if let Some(sent_at) = self.sent.acknowledge(&self.their_acks.runs, on_acked) {
            self.round_trip.add_sample(now - sent_at);
            self.stats.round_trip = self.round_trip.smoothed();
        }
        Ok(())
    }

    /// Starts a send: finds the packets that are lost, and prepares the acknowledgements.
    ///
    /// The other side may wait for `ack_delay` before it acknowledges. `arrival` is for
    /// [`Acks::arrival`].
    pub(crate) fn begin_send(&mut self, now: Duration, ack_delay: Duration, arrival: u64) {
        let timeout = self.round_trip.loss_timeout() + ack_delay;
        self.sent.detect_losses(now, timeout, |bytes| self.send_stream.mark_lost(bytes));
        self.stats.loss = self.sent.loss();

        self.our_acks.stream = self.receive_stream.received();
        self.our_acks.arrival = arrival;
        self.received.report(&mut self.our_acks.runs);
        self.our_acks_coded.clear();
        self.our_acks.write(&mut self.our_acks_coded);
    }

    /// The room for stream bytes and body in a packet, by its place in the send.
    pub(crate) fn room(&self, part: usize) -> usize {
        let acks = if part == 0 { self.our_acks_coded.len() } else { 0 };
        MAX_PACKET_BYTES - HEADER_ROOM - acks
    }

    /// Queues a packet whose body is `body` end to end, and gives its length.
    pub(crate) fn send<'a>(
        &mut self,
        now: Duration,
        packet: OutgoingPacket<R>,
        body: impl IntoIterator<Item = &'a [u8]>,
    ) -> usize {
        let OutgoingPacket { part, tick, stream, record } = packet;
        let acks = (part == 0).then(|| self.our_acks_coded.as_bytes());
        let segment = (!stream.is_empty()).then(|| self.send_stream.segment(&stream));
        let number = self.sent.push(now, stream, record);
        let len = self.outbox.push(&Packet::Data { number, acks, tick, segment, body: &[] }, body);
        self.count_departure(len);
        len
    }

    /// Drops all that is unacknowledged, and says goodbye after the packets that are queued.
    pub(crate) fn close(&mut self, reason: &DisconnectReason) {
        self.send_stream = SendStream::default();
        self.receive_stream = ReceiveStream::default();
        self.send_goodbye(reason);
    }

    /// Answers a peer that has evidently not heard the goodbye.
    pub(crate) fn repeat_goodbye(&mut self, reason: &DisconnectReason, packet: &[u8]) {
        if self.outbox.is_empty() && matches!(Packet::read(packet), Ok(Packet::Data { .. })) {
            self.send_goodbye(reason);
        }
    }

    pub(crate) fn poll_packet(&mut self) -> Option<&[u8]> {
        self.outbox.pop()
    }

    fn send_goodbye(&mut self, reason: &DisconnectReason) {
        for _ in 0..GOODBYES {
            let len = self.outbox.push(&Packet::Close(reason.clone()), []);
            self.count_departure(len);
        }
    }

    fn count_departure(&mut self, bytes: usize) {
        self.stats.packets_sent += 1;
        self.stats.bytes_sent += bytes as u64;
    }
}
