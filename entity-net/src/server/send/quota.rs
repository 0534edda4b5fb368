//! How many bytes each kind of traffic gets in one send.

use super::encode::{Outcome, Room};
use crate::server::downlink::{Downlink, MOST_STREAM_BYTES};
use crate::server::shares::Usage;
use crate::wire::{Lanes, MessageCounts};

/// Values wait while the message that they build on is further than this from being acknowledged.
const NEAR_ENOUGH: u64 = 2 * MOST_STREAM_BYTES as u64;

/// What the link's rate and the budget allow one send, with the events' part taken first.
#[derive(Clone, Copy, Debug)]
pub(super) struct Quota {
    /// The bytes for everything. While some are left, one more packet may go.
    credit: f64,
    /// The most bytes of both streams together, which no packet may go past.
    stream_limit: usize,
    events: usize,
    /// The bytes of large values that events wait for.
    awaited_large: usize,
}

impl Quota {
    /// For a send that has begun, with its events in the stream.
    pub(super) fn new(downlink: &mut Downlink) -> Self {
        let budget = downlink.budget.credit();
        let stream_limit = MOST_STREAM_BYTES.min(budget as usize);
        downlink.connection.repeat_recent_events(stream_limit / 2);
        let connection = &downlink.connection;
        let credit = connection.sendable_bytes().min(budget);
        let events = connection.sendable_event_bytes().min(stream_limit);
        let awaited_large = connection
            .in_whole_packets(downlink.awaited_large_bytes(), credit - events as f64)
            .min(stream_limit - events);
        Self { credit, stream_limit, events, awaited_large }
    }

    /// Whether values may have to take turns.
    pub(super) fn is_limited(&self) -> bool {
        self.credit.is_finite()
    }

    /// The newest messages that values may build on: those that are out by the end of this send.
    /// Values that built on later ones would only wait at the client.
    pub(super) fn reach(&self, downlink: &Downlink) -> MessageCounts {
        let (streams, messages) = (&downlink.connection.send_streams, downlink.messages());
        let events =
            (streams.events.sent() + self.events as u64).min(streams.events.acked() + NEAR_ENOUGH);
        let mut large = streams.large.sent() + self.awaited_large as u64;
        if !self.is_limited() {
            large = streams.large.sent() + (self.stream_limit - self.events) as u64;
        }
        MessageCounts {
            events: messages.events.count_before(events),
            large: messages.large.count_before(large),
        }
    }

    pub(super) fn room_for_values(&self, downlink: &Downlink) -> Room {
        let mut packets = 0.0;
        if self.credit > 0.0 {
            packets = downlink.shares.for_values(self.credit, self.events + self.awaited_large);
        }
        Room { packets, large_backlog: (self.credit as u64).clamp(1, MOST_STREAM_BYTES as u64) }
    }

    /// The bytes of each stream, now that the values have had their part.
    pub(super) fn finish(self, values: Outcome, downlink: &mut Downlink) -> Lanes<usize> {
        let events = self.events + self.awaited_large;
        let waiting = downlink.connection.send_streams.large.pending() - self.awaited_large;
        let left = self.credit - (events + values.bytes) as f64;
        let large =
            downlink.connection.in_whole_packets(waiting, left).min(self.stream_limit - events);
        downlink.shares.record(Usage {
            events,
            values: values.bytes,
            large,
            has_values_waiting: values.has_leftovers,
            has_large_waiting: large < waiting,
        });
        Lanes { events: self.events, large: self.awaited_large + large }
    }
}
