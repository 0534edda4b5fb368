//! Measures what a link delivers, over a short stretch at a time.

use std::time::Duration;

/// How long a stretch lasts at least: while the link's limit is sought, and once it is known.
const QUICK_SAMPLE: Duration = Duration::from_millis(60);
pub(super) const STEADY_SAMPLE: Duration = Duration::from_millis(200);

/// How many packets a stretch of the second kind holds at least.
const STEADY_PACKETS: usize = 4;

/// A rate is measured on this many packets if it can be, by taking in the stretches before.
const PACKETS_FOR_A_RATE: usize = 12;

/// What a link did with the packets of one stretch.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sample {
    /// In bytes a second.
    pub(super) delivery_rate: f64,
    /// The same with the stretches just before, if this one is too short to be exact.
    pub(super) smoothed_rate: f64,
    /// Without the time that it took to put the packet on the link.
    pub(super) least_round_trip: Duration,
    /// Whether the packets arrived further apart than they left, as they do while a queue grows.
    pub(super) is_stretched: bool,
    /// For how many of the packets the sender had more to send than it was allowed, from 0 to 1.
    pub(super) limited_share: f64,
    /// The lowest rate that any of the packets was sent at.
    pub(super) least_rate: f64,
}

impl Sample {
    /// Whether it shows what the link can do, and not what the game had to send.
    pub(super) fn was_always_limited(&self) -> bool {
        self.limited_share > 0.9
    }
}

/// When a packet was sent, and when it was acknowledged.
#[derive(Clone, Copy, Debug)]
pub(super) struct Times {
    pub(super) sent: Duration,
    pub(super) acked: Duration,
}

/// What was delivered in some time.
#[derive(Clone, Copy, Debug, Default)]
struct Delivery {
    bytes: usize,
    packets: usize,
    time: Duration,
}

/// The stretch that is being measured.
#[derive(Debug, Default)]
pub(super) struct Sampler {
    /// Of the packet just before the stretch.
    start: Option<Times>,
    delivery: Delivery,
    limited_packets: usize,
    least_rate: Option<f64>,
    least_round_trip: Option<Duration>,
    /// The two stretches before, the newer first.
    earlier: [Delivery; 2],
}

impl Sampler {
    /// Drops the stretch. The next acknowledgement begins another.
    pub(super) fn restart(&mut self) {
        *self = Self::default();
    }

    pub(super) fn count_delivery(&mut self, bytes: usize, rate: f64, was_limited: bool) {
        self.least_rate = Some(self.least_rate.map_or(rate, |least| least.min(rate)));
        self.delivery.bytes += bytes;
        self.delivery.packets += 1;
        self.limited_packets += usize::from(was_limited);
    }

    /// Takes the newest packet of an acknowledgement, which took `transmission` to put on the link.
    /// Ends the stretch, if that is long enough for the `jitter` and for a sender that `is_starting` or not.
    pub(super) fn add_round_trip(
        &mut self,
        newest: Times,
        transmission: Duration,
        jitter: Duration,
        is_starting: bool,
    ) -> Option<Sample> {
        let next = Self { start: Some(newest), ..Self::default() };
        let Some(start) = self.start else {
            *self = next;
            return None;
        };
        let round_trip = newest.acked.saturating_sub(newest.sent + transmission);
        let least_round_trip = self.least_round_trip.unwrap_or(round_trip).min(round_trip);
        self.least_round_trip = Some(least_round_trip);

        let sending = newest.sent.saturating_sub(start.sent);
        let arriving = newest.acked.saturating_sub(start.acked);
        let (duration, packets) =
            if is_starting { (QUICK_SAMPLE, 1) } else { (STEADY_SAMPLE, STEADY_PACKETS) };
        if arriving < duration.max(jitter * 4) || self.delivery.packets < packets {
            return None;
        }
        // Acknowledgements can bunch up, but nothing is delivered faster than it was sent.
        self.delivery.time = arriving.max(sending);
        let sample = Sample {
            delivery_rate: self.delivery.bytes as f64 / self.delivery.time.as_secs_f64(),
            smoothed_rate: self.smoothed_rate(),
            least_round_trip,
            is_stretched: arriving > sending + sending / 8,
            least_rate: self.least_rate.unwrap_or_default(),
            limited_share: self.limited_packets as f64 / self.delivery.packets as f64,
        };
        *self = Self { earlier: [self.delivery, self.earlier[0]], ..next };
        Some(sample)
    }

    fn smoothed_rate(&self) -> f64 {
        let mut sum = self.delivery;
        for earlier in self.earlier {
            if sum.packets < PACKETS_FOR_A_RATE {
                sum.bytes += earlier.bytes;
                sum.packets += earlier.packets;
                sum.time += earlier.time;
            }
        }
        sum.bytes as f64 / sum.time.as_secs_f64()
    }
}

#[cfg(test)]
impl Sample {
    pub(super) fn of_a_full_link(rate: f64, round_trip_ms: u64) -> Self {
        Self {
            delivery_rate: rate,
            smoothed_rate: rate,
            least_round_trip: Duration::from_millis(round_trip_ms),
            is_stretched: false,
            limited_share: 1.0,
            least_rate: rate,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first steady sample of 1,000-byte packets, which are so many milliseconds apart as they
    /// leave and as they are acknowledged.
    fn first_sample(sent_gap: u64, acked_gap: u64) -> Sample {
        let (mut sampler, ms) = (Sampler::default(), Duration::from_millis);
        let sample = (0..100).find_map(|at| {
            sampler.count_delivery(1000, 1e6, true);
            let times = Times { sent: ms(at * sent_gap), acked: ms(500 + at * acked_gap) };
            sampler.add_round_trip(times, ms(5), Duration::ZERO, false)
        });
        sample.unwrap()
    }

    #[test]
    fn a_link_that_keeps_up_delivers_what_is_sent() {
        let sample = first_sample(25, 25);
        assert_eq!((sample.delivery_rate, sample.is_stretched), (40_000.0, false));
        assert_eq!(sample.least_round_trip, Duration::from_millis(495));
    }

    #[test]
    fn a_growing_queue_shows_the_links_rate() {
        let sample = first_sample(10, 25);
        assert_eq!((sample.delivery_rate, sample.is_stretched), (40_000.0, true));
    }

    #[test]
    fn acknowledgements_that_bunch_up_show_no_more_than_was_sent() {
        assert_eq!(first_sample(50, 20).delivery_rate, 20_000.0);
    }
}
