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
    /// The bytes for everything, apart from those saved for values. While some are left, one more
    /// packet may go.
    credit: f64,
    /// The most bytes of both streams together, but for what events owe to large values.
    stream_limit: usize,
    events: usize,
    /// The bytes of large values that events wait for.
    awaited_large: usize,
    /// The bytes for values and the other large values.
    after_events: f64,
}

impl Quota {
    /// For a tick's send that has begun, with its events in the stream.
    pub(super) fn for_tick(downlink: &mut Downlink) -> Self {
        downlink.connection.repeat_recent_events(stream_limit(downlink) / 2);
        Self::new(downlink)
    }

    /// For any send that has begun.
    pub(super) fn new(downlink: &Downlink) -> Self {
        let Downlink { connection, budget, shares, .. } = downlink;
        let stream_limit = stream_limit(downlink);
        let credit = connection.sendable_bytes().min(budget.credit()) - shares.saved();
        let events = connection.sendable_event_bytes().min(stream_limit);
        let awaited_large = connection
            .in_whole_packets(downlink.awaited_large_bytes(), credit - events as f64)
            .min(stream_limit - events);
        let after_events = shares.after_events(credit, events + awaited_large);
        Self { credit, stream_limit, events, awaited_large, after_events }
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
        let packets = downlink.shares.saved() + downlink.shares.for_values(self.after_events);
        Room { packets, large_backlog: (self.credit as u64).clamp(1, MOST_STREAM_BYTES as u64) }
    }

    /// The bytes of each stream, now that the values have had their part.
    pub(super) fn finish(self, values: Outcome, downlink: &mut Downlink) -> Lanes<usize> {
        let bytes = downlink.shares.spend_savings(values.bytes, values.has_leftovers);
        self.give_rest_to_large(bytes, values.has_leftovers, downlink)
    }

    /// The same for a send with no values, whose part is saved for the next tick.
    pub(super) fn finish_between_ticks(self, downlink: &mut Downlink) -> Lanes<usize> {
        let shares = &mut downlink.shares;
        let bytes = shares.save(shares.for_values(self.after_events));
        self.give_rest_to_large(bytes, shares.wants_to_save(), downlink)
    }

    fn give_rest_to_large(
        self,
        values: f64,
        has_values_waiting: bool,
        downlink: &mut Downlink,
    ) -> Lanes<usize> {
        let events = self.events + self.awaited_large;
        let waiting = downlink.connection.send_streams.large.pending() - self.awaited_large;
        let mut most = self.stream_limit - events;
        if self.is_limited() {
            // Under a budget, events take all of the limit.
            most = most.max(events / 2);
        }
        let large =
            downlink.connection.in_whole_packets(waiting, self.after_events - values).min(most);
        let has_large_waiting = large < waiting;
        downlink.shares.record(Usage {
            events,
            values,
            large,
            has_values_waiting,
            has_large_waiting,
        });
        Lanes { events: self.events, large: self.awaited_large + large }
    }
}

fn stream_limit(downlink: &Downlink) -> usize {
    MOST_STREAM_BYTES.min(downlink.budget.credit() as usize)
}
