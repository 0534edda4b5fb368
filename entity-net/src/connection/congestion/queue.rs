//! Tells the delay that a queue causes from the delay that a path has anyway, and drains the queue.

use std::time::Duration;

use super::rate::{LEAST_RATE, RateControl};
use super::sample::{STEADY_SAMPLE, Sample};

/// A queue that never gets shorter than this during a sample is congestion.
pub(super) const LONGEST_QUEUE: Duration = Duration::from_millis(35);

/// The least round trip is kept for between one and two times this long.
const BASE_MEMORY: Duration = Duration::from_secs(10);

/// A slowing down for a long round trip, which may yet turn out to be a longer path.
#[derive(Debug)]
struct Draining {
    /// How to go on if it does.
    before: RateControl,
    /// The least round trip since it began.
    least_round_trip: Duration,
    /// In how many samples in a row that has not shrunk.
    stuck_samples: u32,
}

/// Watches round trips for a queue.
#[derive(Debug, Default)]
pub(super) struct QueueWatch {
    /// The least round trip of the present period, and of the one before.
    least: Option<Duration>,
    earlier_least: Option<Duration>,
    period_start: Duration,
    draining: Option<Draining>,
}

impl QueueWatch {
    /// The round trip of the path with no queue.
    pub(super) fn base_delay(&self) -> Duration {
        self.least.into_iter().chain(self.earlier_least).min().unwrap_or_default()
    }

    pub(super) fn is_draining(&self) -> bool {
        self.draining.is_some()
    }

    pub(super) fn add_round_trip(&mut self, now: Duration, round_trip: Duration) {
        if now - self.period_start >= BASE_MEMORY {
            self.earlier_least = self.least.take();
            self.period_start = now;
        }
        self.least = Some(self.least.map_or(round_trip, |least| least.min(round_trip)));
    }

    /// Whether a sample shows a queue, beyond any doubt that jitter leaves.
    pub(super) fn sees_queue(&self, sample: &Sample, jitter: Duration) -> bool {
        sample.least_round_trip > self.base_delay() + jitter * 3 + LONGEST_QUEUE
    }

    /// Whether a sample calls for [`drain`](Self::drain). Once begun, that goes on until the round
    /// trip is clearly back, or is known not to come back.
    pub(super) fn must_drain(&mut self, sample: &Sample, jitter: Duration) -> bool {
        if sample.least_round_trip <= self.base_delay() + jitter + LONGEST_QUEUE {
            self.draining = None;
        }
        self.is_draining() || self.sees_queue(sample, jitter)
    }

    /// Gives the share of the bandwidth at which the queue empties in about a round trip.
    ///
    /// `None` if it is no queue of ours: the sender is idle, or has slowed down to no effect while
    /// the link was not `is_saturated`. Then the path is taken to be longer, and `control` is put
    /// back as it was.
    pub(super) fn drain(
        &mut self,
        control: &mut RateControl,
        sample: &Sample,
        jitter: Duration,
        is_saturated: bool,
    ) -> Option<f64> {
        let is_idle = sample.delivery_rate < LEAST_RATE && sample.limited_share == 0.0;
        if is_idle && !self.is_draining() {
            self.lengthen_path(sample.least_round_trip);
            return None;
        }
        let base = self.base_delay();
        let queue = sample.least_round_trip.saturating_sub(base + jitter);
        let draining = self.draining.get_or_insert_with(|| Draining {
            before: control.clone(),
            least_round_trip: Duration::MAX,
            stuck_samples: 0,
        });
        let has_shrunk =
            sample.least_round_trip + jitter.max(queue / 16) < draining.least_round_trip;
        draining.least_round_trip = draining.least_round_trip.min(sample.least_round_trip);
        draining.stuck_samples =
            if has_shrunk || is_saturated { 0 } else { draining.stuck_samples + 1 };
        if let Some(in_vain) = self.draining.take_if(|draining| draining.stuck_samples >= 2) {
            *control = in_vain.before;
            self.lengthen_path(in_vain.least_round_trip);
            return None;
        }
        let time = base + STEADY_SAMPLE * 2;
        Some((1.0 - (queue + LONGEST_QUEUE).as_secs_f64() / time.as_secs_f64()).clamp(0.5, 0.8))
    }

    fn lengthen_path(&mut self, base_delay: Duration) {
        self.least = Some(base_delay);
        self.earlier_least = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NO_JITTER: Duration = Duration::ZERO;

    fn ms(count: u64) -> Duration {
        Duration::from_millis(count)
    }

    fn on_a_path_of_50_ms() -> QueueWatch {
        let mut watch = QueueWatch::default();
        watch.add_round_trip(ms(0), ms(50));
        watch
    }

    fn sample(round_trip_ms: u64) -> Sample {
        Sample::of_a_full_link(100_000.0, round_trip_ms)
    }

    #[test]
    fn jitter_is_no_queue() {
        let watch = on_a_path_of_50_ms();
        assert!(watch.sees_queue(&sample(120), NO_JITTER));
        assert!(!watch.sees_queue(&sample(120), ms(20)));
    }

    #[test]
    fn it_drains_until_the_round_trip_is_back() {
        let (mut watch, mut control) = (on_a_path_of_50_ms(), RateControl::new());
        for (round_trip, share) in [(400, 0.5), (300, 0.5), (90, 0.8)] {
            assert!(watch.must_drain(&sample(round_trip), NO_JITTER));
            let drain = watch.drain(&mut control, &sample(round_trip), NO_JITTER, false);
            assert_eq!(drain, Some(share));
        }
        assert!(!watch.must_drain(&sample(60), NO_JITTER));
        assert_eq!(watch.base_delay(), ms(50));
    }

    #[test]
    fn a_round_trip_that_slowing_down_does_not_shorten_is_a_longer_path() {
        let (mut watch, mut control) = (on_a_path_of_50_ms(), RateControl::new());
        let rate_before = control.rate();
        for _ in 0..2 {
            let share = watch.drain(&mut control, &sample(300), NO_JITTER, false).unwrap();
            control.slow_down(ms(0), share);
        }
        assert_eq!(watch.drain(&mut control, &sample(300), NO_JITTER, false), None);
        assert_eq!((watch.base_delay(), control.rate()), (ms(300), rate_before));
    }

    #[test]
    fn the_least_round_trip_is_forgotten_after_two_periods() {
        let mut watch = on_a_path_of_50_ms();
        watch.add_round_trip(BASE_MEMORY, ms(80));
        assert_eq!(watch.base_delay(), ms(50));
        watch.add_round_trip(BASE_MEMORY * 2, ms(80));
        assert_eq!(watch.base_delay(), ms(80));
    }
}
