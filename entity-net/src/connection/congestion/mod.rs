//! Congestion control: finds the rate that a link carries, and keeps its queue short.
//!
//! It measures how fast the link delivers (`sample`), and sends a little faster than that (`rate`).
//! When round trips grow (`queue`), or packets are lost that chance does not explain (`overflow`),
//! the link is full, and it sends slower until the queue has gone. A window on the bytes in flight
//! bounds the harm while that news is on its way.
//!
//! It is in one of these states, which `adjust` moves between at the end of each sample:
//!
//! - *Starting* (`RateControl::is_starting`): no limit is known, and the rate is three times what
//!   was delivered. A queue leads to draining, and an overflow to one of the last three states. It
//!   starts again when the game has kept below the rate for some seconds.
//! - *Draining* (`QueueWatch::is_draining`): round trips have grown, and the rate is well below the
//!   bandwidth until they are back. If they stay long, the path has changed and the old rate returns.
//! - *Measuring* (`OverflowWatch::is_measuring`): packets are lost and the link's random loss is
//!   unknown, so a few go too slowly to fill any queue. If as many of those are lost, the old rate
//!   returns.
//! - *Guessing* (`RateControl::doubt_limit`): a burst overflowed the queue before the link was
//!   measured. The rate doubles with each sample, until the link is full again.
//! - *Steady*: the rate is a little above the bandwidth, and more the further that is past the last
//!   limit. An overflow takes a tenth off the bandwidth.
//!
//! Packets from before a slowing down, or from before the end of an outage, count for nothing.

mod overflow;
mod queue;
mod rate;
mod sample;

use std::time::Duration;

use overflow::OverflowWatch;
use queue::QueueWatch;
use rate::{BOLD_GAIN, FULL_PACKET, RateControl};
use sample::{STEADY_SAMPLE, Sample, Sampler, Times};

use crate::wire::IP_AND_UDP_BYTES;

/// The least window before the link's limit is found, and how much of it may go out at once.
const FIRST_WINDOW: f64 = 16_000.0;
const FIRST_BURST: f64 = 12_000.0;

/// The window has room for a queue of this length.
const WINDOW_QUEUE: Duration = Duration::from_millis(80);

/// After a long frame, no more than this much time's worth goes out at once.
const LONGEST_BURST: Duration = Duration::from_millis(250);

/// Sends are taken to be this far apart at least, for how much credit is kept.
const SHORTEST_GAP: Duration = Duration::from_millis(20);

/// A link that carries less than this share of the rate has no more to give.
const PLATEAU_SHARE: f64 = 0.85;

/// A limit that rests on fewer samples of a limited sender is a guess.
const SAMPLES_FOR_A_LIMIT: u32 = 2;

/// With a longer round trip, a bold step past a guess floods the link for too long to be worth it.
const LONG_PATH: Duration = Duration::from_millis(300);

/// What is remembered of a packet's sending.
#[derive(Clone, Copy, Debug)]
pub(super) struct Departure {
    pub(super) time: Duration,
    /// With the headers of IP and UDP.
    pub(super) bytes: usize,
    /// Whether even a full queue had made room for it, since the packets before.
    had_room: bool,
    /// Whether the send before it had to hold something back.
    was_limited: bool,
    /// The rate that was in force.
    rate: f64,
}

/// One connection's congestion control, for the direction in which it sends.
#[derive(Debug)]
pub(super) struct Congestion {
    control: RateControl,
    sampler: Sampler,
    queue: QueueWatch,
    overflow: OverflowWatch,
    /// Packets from before this time say nothing about the present rate.
    heeds_from: Duration,
    /// When the link was last found full.
    last_congested: Option<Duration>,
    /// The bytes that the rate allows now. It is below zero after a packet that was larger.
    credit: f64,
    last_refill: Duration,
    is_limited: bool,
    /// How many samples in a row have shown what the link can do, with no outage since.
    limited_samples: u32,
}

impl Congestion {
    pub(super) fn new(now: Duration) -> Self {
        Self {
            control: RateControl::new(),
            sampler: Sampler::default(),
            queue: QueueWatch::default(),
            overflow: OverflowWatch::default(),
            heeds_from: now,
            last_congested: None,
            credit: FIRST_BURST,
            last_refill: now,
            is_limited: false,
            limited_samples: 0,
        }
    }

    /// The rate that the link carries, once it has been found full.
    pub(super) fn found_bandwidth(&self) -> Option<f64> {
        self.control.found()
    }

    /// The round trip with no queue.
    pub(super) fn base_delay(&self) -> Duration {
        self.queue.base_delay()
    }

    pub(super) fn was_congested_within(&self, now: Duration, time: Duration) -> bool {
        self.last_congested.is_some_and(|then| now - then < time)
    }

    /// Earns credit for the time since the last send. Sends are usually `interval` apart, and
    /// `reserved` bytes of the credit are being saved up for the next of those.
    pub(super) fn refill(&mut self, now: Duration, interval: Duration, reserved: f64) {
        let rate = self.control.rate();
        let elapsed = now - std::mem::replace(&mut self.last_refill, now);
        // A backlog goes out in every frame, so it needs no burst as long as the interval.
        let gap = if self.is_limited { interval.min(elapsed.max(SHORTEST_GAP)) } else { interval };
        let mut most = rate * elapsed.min(LONGEST_BURST).max(gap * 2).as_secs_f64() + reserved;
        if self.control.is_starting() {
            most = most.max(FIRST_BURST);
        }
        self.credit = (self.credit + rate * elapsed.as_secs_f64()).min(most);
    }

    /// The bytes that the rate allows now.
    pub(super) fn credit(&self) -> f64 {
        self.credit
    }

    /// The most bytes to have in flight. `slack` is how late an acknowledgement may usually be.
    pub(super) fn window(&self, slack: Duration) -> f64 {
        let time = (self.base_delay() + slack + WINDOW_QUEUE).as_secs_f64();
        if self.control.is_starting() {
            (self.control.highest_bandwidth() * BOLD_GAIN * time).max(FIRST_WINDOW)
        } else {
            self.control.rate() * time + 2.0 * FULL_PACKET
        }
    }

    /// Notes whether a send had to hold something back.
    pub(super) fn set_limited(&mut self, is_limited: bool) {
        self.is_limited = is_limited;
    }

    /// Lets a link that answers at once off the debt for what it was sent.
    pub(super) fn waive_debt(&mut self) {
        self.credit = self.credit.max(0.0);
    }

    pub(super) fn on_sent(&mut self, now: Duration, payload: usize) -> Departure {
        let bytes = payload + IP_AND_UDP_BYTES;
        self.credit -= bytes as f64;
        Departure {
            time: now,
            bytes,
            had_room: self.overflow.on_sent(now, bytes, &self.control),
            was_limited: self.is_limited,
            rate: self.control.rate(),
        }
    }

    pub(super) fn on_acked(&mut self, packet: Departure) {
        if packet.time >= self.heeds_from {
            self.sampler.count_delivery(packet.bytes, packet.rate, packet.was_limited);
            self.overflow.add_fate(packet.had_room, false, &self.control);
        }
    }

    pub(super) fn on_lost(&mut self, now: Duration, packet: Departure) {
        if packet.time >= self.heeds_from {
            self.overflow.add_fate(packet.had_room, true, &self.control);
            if self.control.is_starting() && self.overflow.is_flooded() {
                self.slow_down_for_loss(now);
            }
        }
    }

    /// Takes the round trip of the newest packet that an acknowledgement names.
    pub(super) fn on_round_trip(
        &mut self,
        now: Duration,
        packet: Departure,
        round_trip: Duration,
        jitter: Duration,
    ) {
        self.queue.add_round_trip(now, round_trip);
        if packet.time < self.heeds_from {
            return self.sampler.restart();
        }
        let newest = Times { sent: packet.time, acked: packet.time + round_trip };
        let transmission = Duration::from_secs_f64(packet.bytes as f64 / self.control.bandwidth());
        let is_starting = self.control.is_starting();
        if let Some(sample) = self.sampler.add_round_trip(newest, transmission, jitter, is_starting)
        {
            self.adjust(now, &sample, jitter);
        }
    }

    /// The other side is heard again after a silence. That says nothing about the link's rate, so
    /// neither does any packet that was sent until now.
    pub(super) fn on_outage_end(&mut self, now: Duration) {
        self.heeds_from = now;
        self.limited_samples = 0;
        self.sampler.restart();
        self.overflow.forgive();
    }

    /// Sets the rate from one sample.
    fn adjust(&mut self, now: Duration, sample: &Sample, jitter: Duration) {
        self.limited_samples =
            if sample.was_always_limited() { self.limited_samples.saturating_add(1) } else { 0 };
        let overflows = self.overflow.end_sample(sample, &self.control);
        // Then the link was given more than it could carry, all through the sample.
        let is_saturated =
            self.queue.sees_queue(sample, jitter) && (sample.is_stretched || overflows);
        // While a queue drains, the link delivers only what little it is sent.
        if is_saturated || !self.queue.is_draining() {
            let is_urgent = is_saturated || self.control.is_starting();
            let delivered = if is_urgent { sample.delivery_rate } else { sample.smoothed_rate };
            let memory = (self.base_delay() + STEADY_SAMPLE) * 3;
            self.control.add_sample(now, self.with_random_loss(delivered), memory);
        }

        if self.queue.must_drain(sample, jitter) {
            if let Some(share) = self.queue.drain(&mut self.control, sample, jitter, is_saturated) {
                if is_saturated {
                    self.control.trust_last_sample();
                }
                self.slow_down(now, share);
            }
        } else if let Some(before) = self.overflow.review_run() {
            self.control = before;
        } else if self.overflow.is_measuring() {
            // The rate stays as it is.
        } else if overflows || self.overflow.wants_to_measure(sample) {
            self.slow_down_for_loss(now);
        } else {
            self.speed_up(now, sample);
        }
    }

    /// The rate to send at for some rate to arrive: what chance loses must be sent too.
    fn with_random_loss(&self, delivered: f64) -> f64 {
        delivered / (1.0 - self.overflow.random_loss())
    }

    fn speed_up(&mut self, now: Duration, sample: &Sample) {
        let carried = self.with_random_loss(sample.delivery_rate).max(self.control.bandwidth());
        if sample.was_always_limited() && carried < sample.least_rate * PLATEAU_SHARE {
            self.control.note_plateau();
        }
        self.control.speed_up(now, sample);
    }

    fn slow_down_for_loss(&mut self, now: Duration) {
        let share = self.overflow.back_off(now, &self.control);
        let is_guess = self.control.is_starting()
            && self.limited_samples < SAMPLES_FOR_A_LIMIT
            && self.base_delay() < LONG_PATH;
        self.slow_down(now, share);
        if is_guess {
            self.control.doubt_limit();
        }
    }

    fn slow_down(&mut self, now: Duration, share: f64) {
        self.control.slow_down(now, share);
        self.overflow.forgive();
        self.heeds_from = now;
        self.last_congested = Some(now);
    }
}
