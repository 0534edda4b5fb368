//! Shares a rate that is too low for everything between events, values and large values.
//!
//! Events go first, but leave values a quarter. Values and large values share the rest evenly. A
//! send may have room for less than a packet, so the shares are kept as debts from send to send.

use crate::MAX_PACKET_BYTES;

const PACKET: f64 = MAX_PACKET_BYTES as f64;

/// What one send carried, in bytes, and what it left waiting.
#[derive(Clone, Copy, Debug)]
pub(super) struct Usage {
    /// With the large values that events wait for.
    pub(super) events: usize,
    pub(super) values: usize,
    pub(super) large: usize,
    pub(super) has_values_waiting: bool,
    pub(super) has_large_waiting: bool,
}

/// The bytes that each kind has missed while it waited.
#[derive(Debug, Default)]
pub(super) struct Shares {
    owed_to_values: f64,
    owed_to_large: f64,
}

impl Shares {
    /// The bytes for values, in a send that has `credit` and spends some of it on `events`.
    pub(super) fn for_values(&self, credit: f64, events: usize) -> f64 {
        let left = credit - events as f64;
        let after_large = if self.owed_to_large <= 0.0 {
            left
        } else if left > 2.0 * PACKET {
            left / 2.0
        } else {
            0.0
        };
        if events == 0 { after_large } else { after_large.max(self.owed_to_values.min(credit)) }
    }

    pub(super) fn record(&mut self, usage: Usage) {
        let [events, values, large] = [usage.events, usage.values, usage.large].map(|it| it as f64);
        let most = (events + values + large).max(2.0 * PACKET);
        let settle = |owed: f64, is_waiting: bool| {
            if is_waiting { owed.clamp(-PACKET, most) } else { 0.0 }
        };
        self.owed_to_values =
            settle(self.owed_to_values + events / 3.0 - values, usage.has_values_waiting);
        self.owed_to_large = settle(self.owed_to_large + values - large, usage.has_large_waiting);
    }
}
