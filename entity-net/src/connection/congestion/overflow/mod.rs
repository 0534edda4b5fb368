//! Notices a short queue, which shows itself by loss before it shows by delay.

mod classifier;

use std::time::Duration;

use classifier::LossClassifier;

use super::queue::LONGEST_QUEUE;
use super::rate::{FULL_PACKET, LEAST_RATE, RateControl};
use super::sample::{STEADY_SAMPLE, Sample};

/// The share of the bandwidth to send at, after a queue has overflowed.
const USUAL_SHARE: f64 = 0.9;

/// The share of the measured rate that a link is sure to carry.
const SURE_SHARE: f64 = 0.75;

/// How many packets at least go at that share, to measure the random loss.
const MEASURING_PACKETS: u32 = 12;

/// Any queue is taken to hold this much. The rest of a longer burst may overflow it at any rate.
const SHORTEST_QUEUE: Duration = Duration::from_millis(40);

/// Overflows that are no more than this many samples apart are one run.
const RUN_OF_SAMPLES: u32 = 3;

/// A run was random loss after all, if that is then measured higher by this much.
const NEW_RANDOM_LOSS: f64 = 0.1;

/// How things stood before a run of overflows.
#[derive(Debug)]
struct BeforeRun {
    control: RateControl,
    random_loss: f64,
}

/// Watches losses for a queue that overflows.
#[derive(Debug, Default)]
pub(super) struct OverflowWatch {
    losses: LossClassifier,
    /// When packets were last sent, and what room the queue needs to have made since.
    last_send: Duration,
    last_size: usize,
    /// The bytes that were sent at that moment.
    burst_bytes: usize,
    /// How many more packets go so slowly that any loss of them is random, and from when.
    packets_to_measure: u32,
    measures_from: Duration,
    /// For how many more samples an overflow belongs to the present run.
    run_samples_left: u32,
    before_run: Option<BeforeRun>,
}

impl OverflowWatch {
    /// The share of packets that the link loses at any rate.
    pub(super) fn random_loss(&self) -> f64 {
        self.losses.random_loss()
    }

    /// Notes a packet, and tells whether even a full queue has made room for it.
    pub(super) fn on_sent(&mut self, now: Duration, bytes: usize, control: &RateControl) -> bool {
        let delivered = control.bandwidth() * (1.0 - self.random_loss());
        // Any link is taken to carry a little more than the least rate.
        let sure_rate = (delivered * SURE_SHARE).max(LEAST_RATE / USUAL_SHARE);
        let drained = sure_rate * (now - self.last_send).as_secs_f64();
        let has_room = drained >= bytes.max(self.last_size) as f64;
        // A small packet after a large one does not make the queue any emptier.
        self.last_size = bytes.max((self.last_size as f64 - drained) as usize);
        let bytes_before = if now == self.last_send { self.burst_bytes } else { 0 };
        (self.last_send, self.burst_bytes) = (now, bytes_before + bytes);

        let is_early_in_burst = bytes_before as f64 <= sure_rate * SHORTEST_QUEUE.as_secs_f64();
        if self.is_measuring() && now >= self.measures_from && is_early_in_burst {
            self.packets_to_measure -= 1;
            return true;
        }
        has_room
    }

    pub(super) fn add_fate(&mut self, had_room: bool, is_lost: bool, control: &RateControl) {
        self.losses.add(had_room, is_lost, control.is_starting());
    }

    /// Whether so much is lost that there is no need to wait for the end of a sample.
    pub(super) fn is_flooded(&self) -> bool {
        self.losses.is_flooded()
    }

    /// Ends a sample, and tells whether a queue is overflowing.
    pub(super) fn end_sample(&mut self, sample: &Sample, control: &RateControl) -> bool {
        self.losses.end_sample(control.is_starting(), sample.limited_share > 0.5)
    }

    /// Forgets the losses so far, which the rate no longer answers for.
    pub(super) fn forgive(&mut self) {
        self.losses.forgive();
    }

    /// Whether the rate must stay low for now.
    pub(super) fn is_measuring(&self) -> bool {
        self.packets_to_measure > 0
    }

    /// Whether to [`back_off`](Self::back_off) though nothing overflows, to measure the random loss.
    pub(super) fn wants_to_measure(&self, sample: &Sample) -> bool {
        sample.was_always_limited() && self.losses.is_random_loss_stale()
    }

    /// For each sample with no queue. If the last overflows have turned out to be random loss, this
    /// gives the rate control as it was before them.
    pub(super) fn review_run(&mut self) -> Option<RateControl> {
        self.run_samples_left = self.run_samples_left.saturating_sub(1);
        if self.run_samples_left == 0 || self.is_measuring() {
            return None;
        }
        let random_loss = self.random_loss();
        let before =
            self.before_run.take_if(|it| random_loss > it.random_loss + NEW_RANDOM_LOSS)?;
        Some(before.control)
    }

    /// Gives the share of the bandwidth to slow down to. While the random loss is unknown, that is
    /// slow enough for every packet to measure it.
    pub(super) fn back_off(&mut self, now: Duration, control: &RateControl) -> f64 {
        let has_slowing_failed = self.run_samples_left > 0;
        self.run_samples_left = RUN_OF_SAMPLES + 1;
        if has_slowing_failed {
            self.losses.doubt_random_loss();
        } else {
            self.before_run =
                Some(BeforeRun { control: control.clone(), random_loss: self.random_loss() });
        }
        if self.losses.knows_random_loss() {
            return USUAL_SHARE;
        }
        let in_a_sample = control.bandwidth() * STEADY_SAMPLE.as_secs_f64() / FULL_PACKET;
        self.packets_to_measure = MEASURING_PACKETS.max(in_a_sample as u32);
        self.measures_from = now + LONGEST_QUEUE;
        SURE_SHARE * (1.0 - self.random_loss())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ms(count: u64) -> Duration {
        Duration::from_millis(count)
    }

    fn control_at(bandwidth: f64) -> RateControl {
        let mut control = RateControl::new();
        control.add_sample(ms(0), bandwidth, ms(1000));
        control
    }

    #[test]
    fn a_packet_has_room_once_the_one_before_has_surely_left() {
        let (mut watch, control) = (OverflowWatch::default(), control_at(100_000.0));
        let sends = [(100, 1000), (100, 1000), (105, 50), (125, 1000)];
        let had_room = sends.map(|(at, bytes)| watch.on_sent(ms(at), bytes, &control));
        assert_eq!(had_room, [true, false, false, true]);
    }

    #[test]
    fn it_backs_off_by_little_if_the_random_loss_is_known() {
        let (mut watch, control) = (OverflowWatch::default(), control_at(100_000.0));
        (0..50).for_each(|_| watch.add_fate(true, false, &control));
        assert_eq!(watch.back_off(ms(0), &control), USUAL_SHARE);
        assert!(!watch.is_measuring());
    }

    #[test]
    fn the_rate_comes_back_only_if_slow_packets_are_lost_too() {
        for is_lossy in [false, true] {
            let (mut watch, control) = (OverflowWatch::default(), control_at(100_000.0));
            assert_eq!(watch.back_off(ms(0), &control), SURE_SHARE);
            let mut packet = 0;
            while watch.is_measuring() {
                packet += 1;
                let had_room = watch.on_sent(LONGEST_QUEUE * packet, 1000, &control);
                watch.add_fate(had_room, is_lossy && packet % 3 == 0, &control);
            }
            assert_eq!(watch.review_run().is_some(), is_lossy);
        }
    }
}
