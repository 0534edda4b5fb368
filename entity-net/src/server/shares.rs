//! Shares a rate that is too low for everything between events, values and large values.
//!
//! Events go first, but leave the others a quarter. Values and large values share their part
//! evenly. A send may have room for less than a packet, so the shares are kept as debts from send
//! to send. The streams also go on between ticks, when values cannot: the values' share of those
//! sends is saved for the next tick.

use crate::MAX_PACKET_BYTES;

const PACKET: f64 = MAX_PACKET_BYTES as f64;

/// What one send carried, in bytes, and what it left waiting.
#[derive(Clone, Copy, Debug)]
pub(super) struct Usage {
    /// With the large values that events wait for.
    pub(super) events: usize,
    pub(super) values: f64,
    pub(super) large: usize,
    pub(super) has_values_waiting: bool,
    pub(super) has_large_waiting: bool,
}

/// The bytes that each kind has missed while it waited.
#[derive(Debug, Default)]
pub(super) struct Shares {
    /// By events, to the two others together.
    owed_by_events: f64,
    /// By values. Below zero, it is owed to them.
    owed_to_large: f64,
    /// What has been saved for the values of the next tick, and how much they are likely to want.
    saved: f64,
    worth_saving: f64,
}

impl Shares {
    /// The bytes for values and large values, in a send that has `credit` and spends some of it on
    /// `events`. What events owe may overdraw the credit, and the next sends make up for that.
    pub(super) fn after_events(&self, credit: f64, events: usize) -> f64 {
        if credit <= 0.0 {
            return 0.0;
        }
        let owed = if events == 0 { 0.0 } else { self.owed_by_events };
        (credit - events as f64).max(owed.min(credit.max(PACKET))).max(0.0)
    }

    /// The values' part of the bytes that are left [`after_events`](Self::after_events).
    pub(super) fn for_values(&self, left: f64) -> f64 {
        if self.owed_to_large <= 0.0 {
            left
        } else if left > 2.0 * PACKET {
            left / 2.0
        } else {
            0.0
        }
    }

    /// The bytes that are saved for values. They count as sent already.
    pub(super) fn saved(&self) -> f64 {
        self.saved
    }

    /// Between ticks: saves as much of the values' `part` as they can use, and gives that.
    pub(super) fn save(&mut self, part: f64) -> f64 {
        let bytes = part.min(self.worth_saving - self.saved).max(0.0);
        self.saved += bytes;
        bytes
    }

    /// Whether the values of the next tick could use more than is saved.
    pub(super) fn wants_to_save(&self) -> bool {
        self.saved < self.worth_saving
    }

    /// At a tick: values have taken `bytes`. Gives how many more that is than was saved.
    pub(super) fn spend_savings(&mut self, bytes: usize, has_values_waiting: bool) -> f64 {
        self.worth_saving = if has_values_waiting { f64::INFINITY } else { bytes as f64 };
        bytes as f64 - std::mem::take(&mut self.saved)
    }

    pub(super) fn record(&mut self, usage: Usage) {
        let Usage { values, has_values_waiting, has_large_waiting, .. } = usage;
        let (events, large) = (usage.events as f64, usage.large as f64);
        let most = (events + values + large).max(2.0 * PACKET);
        let settle = |owed: f64, is_waiting: bool| {
            if is_waiting { owed.clamp(-PACKET, most) } else { 0.0 }
        };
        self.owed_by_events = settle(
            self.owed_by_events + events / 3.0 - values - large,
            has_values_waiting || has_large_waiting,
        );
        self.owed_to_large = settle(self.owed_to_large + values - large, has_large_waiting);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The percentages that events, values and large values get of a link that earns `per_frame`
    /// bytes, with a tick in every so many frames. Each that `wants` to could fill it.
    fn percentages(wants: [bool; 3], per_frame: f64, frames_a_tick: usize) -> [f64; 3] {
        let (mut shares, mut credit, mut totals) = (Shares::default(), 0.0, [0.0; 3]);
        let packets = |kind: usize, room: f64| {
            if wants[kind] { (room / PACKET).ceil().max(0.0) * PACKET } else { 0.0 }
        };
        for frame in 0..5000 {
            credit += per_frame;
            let free = credit - shares.saved();
            let events = packets(0, free);
            let left = shares.after_events(free, events as usize);
            let (sent_values, values) = if frame % frames_a_tick == 0 {
                let bytes = packets(1, shares.saved() + shares.for_values(left));
                (bytes, shares.spend_savings(bytes as usize, wants[1]))
            } else {
                (0.0, shares.save(shares.for_values(left)))
            };
            let large = packets(2, left - values);
            shares.record(Usage {
                events: events as usize,
                values,
                large: large as usize,
                has_values_waiting: wants[1],
                has_large_waiting: wants[2],
            });
            for (total, bytes) in totals.iter_mut().zip([events, sent_values, large]) {
                *total += bytes;
                credit -= bytes;
            }
        }
        totals.map(|bytes| bytes / per_frame / 50.0)
    }

    #[test]
    fn each_kind_has_its_share_at_any_rate_and_with_any_frames() {
        let mixes = [
            ([true, false, false], [100.0, 0.0, 0.0]),
            ([false, false, true], [0.0, 0.0, 100.0]),
            ([true, true, false], [75.0, 25.0, 0.0]),
            ([true, false, true], [75.0, 0.0, 25.0]),
            ([false, true, true], [0.0, 50.0, 50.0]),
            ([true, true, true], [75.0, 12.5, 12.5]),
        ];
        for (wants, expected) in mixes {
            for (per_frame, frames) in [(100.0, 1), (100.0, 10), (2000.0, 3), (20_000.0, 1)] {
                let got = percentages(wants, per_frame, frames);
                let is_near = (0..3).all(|kind| (got[kind] - expected[kind]).abs() < 4.0);
                assert!(is_near, "{got:?} for {wants:?} at {per_frame} in {frames} frames");
            }
        }
    }

    #[test]
    fn no_more_is_saved_than_values_last_wanted() {
        let mut shares = Shares::default();
        shares.spend_savings(300, false);
        assert_eq!([shares.save(200.0), shares.save(200.0)], [200.0, 100.0]);
        assert!(!shares.wants_to_save());
        assert_eq!(shares.spend_savings(250, false), -50.0);
    }
}
