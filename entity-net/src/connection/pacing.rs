//! How much a connection may send now: the rate, the window, and what does not wait for either.

use std::time::Duration;

use super::Connection;

/// Even a full link gets a small packet this often, with the acknowledgements.
pub(crate) const KEEPALIVE: Duration = Duration::from_millis(60);

/// Events of up to this many bytes do not wait for the rate.
pub(super) const SMALL_EVENTS: usize = 256;

/// A round trip below this is none. Acknowledgements tell their delay no more exactly.
const INSTANT: Duration = Duration::from_millis(1);

impl<R> Connection<R> {
    /// The other side is in this process, so not even the first send need wait for a round trip to
    /// show that.
    pub(crate) fn expect_instant_answers(&mut self) {
        self.is_in_memory = true;
    }

    /// Has the last few events go out again, if that is cheap. On a full link fewer bytes are
    /// cheap, but they are repeated more often, as a full queue drops packets in runs.
    pub(crate) fn repeat_recent_events(&mut self, most_bytes: usize) {
        let (sends, bytes) = match self.congestion.found_bandwidth() {
            Some(rate) => (8, (rate * self.interval.as_secs_f64() / 6.0).min(512.0) as usize),
            None if self.sent.may_lose_two_in_a_row() => (2, 512),
            None => (1, 512),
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
        wanted.min((packets * self.room(1)).saturating_sub(self.our_acks_bytes))
    }

    /// How many bytes of events to send now. A few go at once, unless the rate is far overdrawn.
    pub(crate) fn sendable_event_bytes(&self) -> usize {
        let pending = self.send_streams.events.pending();
        if pending <= SMALL_EVENTS && self.congestion.credit() > -2.0 * self.packet_size as f64 {
            return pending;
        }
        self.in_whole_packets(pending, self.sendable_bytes() - self.reserved)
    }

    /// Whether a packet should go out, even if it holds only acknowledgements.
    pub(crate) fn is_packet_due(&self) -> bool {
        self.sendable_bytes() > 0.0 || self.now - self.last_sent >= KEEPALIVE
    }

    /// Notes whether the present send had to hold something back for the link.
    pub(crate) fn set_limited(&mut self, is_limited: bool) {
        self.congestion.set_limited(is_limited);
    }

    /// Keeps so many of the sendable bytes from the events, for a later send.
    pub(crate) fn set_reserved(&mut self, bytes: f64) {
        self.reserved = bytes;
    }

    /// Lets the rate forget what was sent beyond it.
    pub(crate) fn waive_debt(&mut self) {
        self.congestion.waive_debt();
    }

    /// Earns credit for the time since the last send.
    pub(super) fn earn_credit(&mut self) {
        if self.is_instant() {
            self.congestion.waive_debt();
        }
        self.congestion.refill(self.now, self.interval, self.reserved);
    }

    /// Whether the last round trip took no time. `None` before the first.
    pub(super) fn was_answered_at_once(&self) -> Option<bool> {
        self.round_trip.latest().map(|round_trip| round_trip < INSTANT)
    }

    /// Whether the other side answers within the frame, as it does in one process. Such a link has
    /// no rate to find, and is sent everything at once.
    fn is_instant(&self) -> bool {
        let is_overdue = |sent_at: Duration| self.now - sent_at > self.interval * 2;
        self.was_answered_at_once().unwrap_or(self.is_in_memory)
            && !self.sent.unanswered_since().is_some_and(is_overdue)
            && !self.congestion.was_congested_within(self.now, Duration::from_secs(1))
    }
}
