//! What both ends of a connection do alike: number packets, acknowledge them, measure the link, and
//! keep an ordered stream.

mod received;
mod stream;

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

use received::Received;
pub(crate) use stream::{Incoming, Outgoing};

use crate::wire::{Acks, BitWriter, Decoded, HEADER_ROOM, Packet, TickHeader};
use crate::{DisconnectReason, LinkStats, MAX_PACKET_BYTES};

/// A packet that is still unacknowledged after this long is forgotten.
const FORGET_AFTER: Duration = Duration::from_secs(30);

/// Loss is averaged over about this many packets.
const LOSS_WINDOW: u64 = 200;

/// How long to wait for an acknowledgement before any round trip is measured.
const FIRST_PATIENCE: Duration = Duration::from_millis(300);

/// A longer frame counts as this long towards a timeout, so that one stall ends no connection.
pub(crate) const LONGEST_FRAME: Duration = Duration::from_secs(1);

/// A goodbye is not acknowledged, so it is sent this many times.
const GOODBYES: usize = 3;

#[derive(Debug)]
struct Sent<N> {
    time: Duration,
    stream: Range<u64>,
    acked: bool,
    note: N,
}

/// One end of a connection. `N` is what its user wants to remember of each packet.
#[derive(Debug, Default)]
pub(crate) struct Connection<N> {
    pub(crate) outgoing: Outgoing,
    pub(crate) incoming: Incoming,
    pub(crate) stats: LinkStats,
    /// The newest acknowledgements from the other side.
    pub(crate) acks: Acks,
    received: Received,
    /// The packets from number `first_sent` on.
    sent: VecDeque<Sent<N>>,
    first_sent: u64,
    /// Packets before this one have been counted as arrived or lost.
    judged: u64,
    /// Packets before this one are too old to be acknowledged.
    hopeless: u64,
    rtt_spread: Option<Duration>,
    /// Acknowledgements for the first packet of a send.
    own_acks: (Acks, BitWriter),
    outbox: BitWriter,
    packets: VecDeque<Range<usize>>,
}

impl<N> Connection<N> {
    pub(crate) fn next_number(&self) -> u64 {
        self.first_sent + self.sent.len() as u64
    }

    /// What was noted of the oldest packet that can still be acknowledged.
    pub(crate) fn oldest_note(&self) -> Option<&N> {
        self.sent.front().map(|sent| &sent.note)
    }

    pub(crate) fn has_received(&self, number: u64) -> bool {
        self.received.contains(number)
    }

    /// Notes that a packet is fully dealt with. True if it is the newest so far.
    pub(crate) fn mark_received(&mut self, number: u64) -> bool {
        let newest = number >= self.received.end();
        self.received.insert(number);
        newest
    }

    pub(crate) fn count_arrival(&mut self, bytes: usize) {
        self.stats.packets_received += 1;
        self.stats.bytes_received += bytes as u64;
    }

    /// Reads acknowledgements, and calls `on_acked` once for each packet that they are the first to name.
    pub(crate) fn handle_acks(
        &mut self,
        coded: &[u8],
        now: Duration,
        mut on_acked: impl FnMut(u64, &N),
    ) -> Decoded<()> {
        self.acks.read(coded)?;
        self.outgoing.acknowledge(self.acks.stream);
        let (first, end) = (self.first_sent, self.next_number());
        let mut round_trip = None;
        for run in self.acks.runs.iter().rev() {
            for number in run.start.max(first)..run.end.min(end) {
                let sent = &mut self.sent[(number - first) as usize];
                if !std::mem::replace(&mut sent.acked, true) {
                    on_acked(number, &sent.note);
                    round_trip = (number + 1 == self.acks.runs[0].end).then(|| now - sent.time);
                }
            }
        }
        self.hopeless =
            self.hopeless.max(self.acks.runs.last().map_or(0, |run| run.start.min(end)));
        round_trip.inspect(|&sample| self.measure(sample));
        Ok(())
    }

    fn measure(&mut self, sample: Duration) {
        let rtt = &mut self.stats.round_trip;
        (*rtt, self.rtt_spread) = match self.rtt_spread {
            Some(spread) => {
                ((*rtt * 7 + sample) / 8, Some((spread * 3 + rtt.abs_diff(sample)) / 4))
            }
            None => (sample, Some(sample / 4)),
        };
    }

    /// Starts a send: gives up on overdue packets, and prepares the acknowledgements. The other
    /// side may sit on its own for `slack`.
    pub(crate) fn begin_send(&mut self, now: Duration, slack: Duration, arrival: u64) {
        let patience =
            self.rtt_spread.map_or(FIRST_PATIENCE, |spread| self.stats.round_trip + spread * 4)
                + slack;
        while let Some(sent) = self.sent.get((self.judged - self.first_sent) as usize) {
            if !sent.acked && now - sent.time <= patience {
                break;
            }
            if !sent.acked {
                self.outgoing.mark_lost(sent.stream.clone());
            }
            self.judged += 1;
        }
        while let Some(sent) = self.sent.front().filter(|_| self.first_sent < self.judged) {
            if !sent.acked && self.first_sent >= self.hopeless && now - sent.time <= FORGET_AFTER {
                break;
            }
            let among = (self.first_sent + 1).min(LOSS_WINDOW) as f32;
            self.stats.loss += (f32::from(u8::from(!sent.acked)) - self.stats.loss) / among;
            self.sent.pop_front();
            self.first_sent += 1;
        }

        let (acks, coded) = &mut self.own_acks;
        (acks.stream, acks.arrival) = (self.incoming.received(), arrival);
        self.received.report(&mut acks.runs);
        coded.clear();
        acks.write(coded);
    }

    /// The room for stream bytes and body in a send's packet, by its place in the send.
    pub(crate) fn room(&self, part: usize) -> usize {
        MAX_PACKET_BYTES - HEADER_ROOM - if part == 0 { self.own_acks.1.len() } else { 0 }
    }

    /// Queues a packet whose body is `body` end to end, and gives its length.
    pub(crate) fn send<'a>(
        &mut self,
        (now, part, note): (Duration, usize, N),
        tick: Option<TickHeader>,
        stream: Range<u64>,
        body: impl Iterator<Item = &'a [u8]>,
    ) -> usize {
        let (number, start) = (self.next_number(), self.begin_packet());
        let acks = (part == 0).then(|| self.own_acks.1.as_bytes());
        let segment = (!stream.is_empty()).then(|| self.outgoing.segment(&stream));
        Packet::Data { number, acks, tick, segment, body: &[] }.write(&mut self.outbox);
        body.for_each(|bytes| self.outbox.raw(bytes));
        self.sent.push_back(Sent { time: now, stream, acked: false, note });
        self.end_packet(start)
    }

    /// Drops all that is unacknowledged, and says goodbye after the packets that are queued.
    pub(crate) fn close(&mut self, reason: &DisconnectReason) {
        (self.outgoing, self.incoming) = Default::default();
        self.send_goodbye(reason);
    }

    /// Answers a peer that has evidently not heard the goodbye.
    pub(crate) fn repeat_goodbye(&mut self, reason: &DisconnectReason, packet: &[u8]) {
        if self.packets.is_empty() && matches!(Packet::read(packet), Ok(Packet::Data { .. })) {
            self.send_goodbye(reason);
        }
    }

    fn send_goodbye(&mut self, reason: &DisconnectReason) {
        for _ in 0..GOODBYES {
            let start = self.begin_packet();
            Packet::Close(reason.clone()).write(&mut self.outbox);
            self.end_packet(start);
        }
    }

    fn begin_packet(&mut self) -> usize {
        if self.packets.is_empty() {
            self.outbox.clear();
        }
        self.outbox.len()
    }

    fn end_packet(&mut self, start: usize) -> usize {
        let packet = start..self.outbox.len();
        debug_assert!(packet.len() <= MAX_PACKET_BYTES);
        self.stats.packets_sent += 1;
        self.stats.bytes_sent += packet.len() as u64;
        self.packets.push_back(packet.clone());
        packet.len()
    }

    pub(crate) fn poll_packet(&mut self) -> Option<&[u8]> {
        self.packets.pop_front().map(|packet| &self.outbox.as_bytes()[packet])
    }
}
