//! A client's two clocks: one behind the server to draw by, and one ahead of it to predict by.
//!
//! Each measures how far from the local time it must be, takes the worst of the last seconds, and
//! moves there by running a little fast or slow. All times here are in ticks.

use std::collections::VecDeque;

/// An error of more than this many seconds is jumped over.
const JUMP: f64 = 0.5;

/// The largest of the recent samples.
#[derive(Debug, Default)]
struct Envelope {
    /// Each is smaller and newer than the one before it.
    samples: VecDeque<(f64, f64)>,
}

impl Envelope {
    /// Gives the largest of the last `memory` seconds.
    fn add(&mut self, now: f64, sample: f64, memory: f64, rate: f64) -> f64 {
        // After a stall the older samples say nothing about the link.
        let is_stale = |&mut (time, value): &mut (f64, f64)| {
            now - time > memory * rate || value - sample > JUMP * rate
        };
        while self.samples.pop_front_if(is_stale).is_some() {}
        while self.samples.pop_back_if(|&mut (_, value)| value <= sample).is_some() {}
        self.samples.push_back((now, sample));
        self.samples[0].1
    }
}

/// How fast the samples rise, on average over the last while.
#[derive(Debug, Default)]
struct Trend {
    last: Option<(f64, f64)>,
    slope: f64,
}

impl Trend {
    /// In seconds. It is long, so that jitter averages out.
    const MEMORY: f64 = 30.0;

    fn add(&mut self, now: f64, sample: f64, rate: f64) -> f64 {
        if let Some((then, before)) = self.last.replace((now, sample)) {
            let span = (Self::MEMORY * rate).max(now - then);
            self.slope += (sample - before - self.slope * (now - then)) / span;
        }
        self.slope
    }
}

/// The moment to draw: as late as can be, while still between two ticks that have arrived.
#[derive(Debug, Default)]
pub(super) struct DrawClock {
    lateness: Envelope,
    pub(super) time: Option<f64>,
}

impl DrawClock {
    /// How long a late tick is remembered, in seconds.
    const MEMORY: f64 = 2.0;

    /// Moves on by `elapsed`, to the local time `now`. It never goes back, or past `newest`.
    pub(super) fn advance(&mut self, now: f64, elapsed: f64, newest: u64, rate: f64) -> f64 {
        let newest = newest as f64;
        let wanted = now - self.lateness.add(now, now - newest, Self::MEMORY, rate);
        let time = self.time.map_or(wanted, |time| {
            let error = wanted - (time + elapsed);
            let slew = elapsed * (error.abs() / (JUMP * rate)).clamp(0.1, 1.0);
            if error > JUMP * rate {
                wanted
            } else {
                (time + elapsed + error.clamp(-slew, slew)).max(time)
            }
        });
        // Rounding must not leave it a hair past a tick, which would apply the next one early.
        let time = if (time - time.round()).abs() < 1e-6 { time.round() } else { time };
        *self.time.insert(time.clamp(0.0, newest).max(self.time.unwrap_or(0.0)))
    }
}

/// What the world's clock should do in one frame.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pace {
    pub(super) jump_to: Option<u64>,
    pub(super) speed: f64,
}

/// How far ahead of the local time the world must be, for inputs to reach the server in time.
#[derive(Debug, Default)]
pub(super) struct LeadClock {
    needs: Envelope,
    drift: Trend,
    offset: Option<f64>,
    /// When the newest acknowledged packet was sent.
    last_sent: Option<f64>,
    started: bool,
}

impl LeadClock {
    /// How long a late packet is remembered, in seconds. A late input costs more than a late tick.
    const MEMORY: f64 = 4.0;
    /// Spare ticks, for a packet that is later than any of the recent ones.
    const MARGIN: f64 = 1.5;
    /// The least that the margin may come to at a high tick rate, in seconds.
    const LEAST_MARGIN: f64 = 0.025;
    /// One packet says nothing of jitter, so at first it is taken to be this share of the round trip.
    const FIRST_JITTER: f64 = 1.0 / 3.0;
    /// How much slower than the server's a clock is taken to be, at most.
    const MOST_DRIFT: f64 = 0.01;
    /// This much further ahead than needed is left alone, so the speed is mostly exactly 1.
    const SLACK: f64 = 1.5;
    /// The longest time between two packets that arrive to allow for, in seconds.
    const LONGEST_GAP: f64 = 0.1;
    /// How much faster or slower than the local time it runs, usually and at most.
    const SLEW: f64 = 0.05;
    const MOST_HASTE: f64 = 0.5;

    /// Drops what was measured at another time scale, where a round trip held other ticks.
    pub(super) fn forget_link(&mut self) {
        (self.needs, self.drift) = Default::default();
    }

    /// A packet that left at `sent` reached the server before its tick `arrival`.
    pub(super) fn observe(&mut self, now: f64, sent: f64, arrival: u64, rate: f64) {
        let longest_gap = (Self::LONGEST_GAP * rate).max(2.0);
        // It was the first to bring every input since the one acknowledged before it.
        let since = match self.last_sent.replace(sent) {
            Some(last) => last.max(sent - longest_gap),
            None => sent - 1.0 - ((now - sent) * Self::FIRST_JITTER).min(longest_gap),
        };
        let need = arrival as f64 - 1.0 - since;
        // By a slow clock, what was needed a while ago is too little now.
        let drift = self.drift.add(now, need, rate).clamp(0.0, Self::MOST_DRIFT);
        let worst =
            self.needs.add(now, need, Self::MEMORY, rate) + drift * Self::MEMORY * rate / 2.0;
        self.offset = Some(worst + Self::MARGIN.max(Self::LEAST_MARGIN * rate));
    }

    /// For a frame that ends at the local time `now` and simulates `elapsed` from `position`.
    pub(super) fn pace(&mut self, now: f64, elapsed: f64, position: f64, rate: f64) -> Pace {
        let Some(offset) = self.offset else { return Pace { jump_to: None, speed: 1.0 } };
        let start = now + offset - elapsed;
        let behind = start - position;
        if !std::mem::replace(&mut self.started, true) || behind > JUMP * rate / 4.0 + Self::MARGIN
        {
            return Pace { jump_to: Some(start.ceil() as u64), speed: 1.0 };
        }
        let speed = match behind {
            // The server has stalled. Ticks never go back, so wait for it.
            _ if behind < -JUMP * rate - Self::SLACK => 0.0,
            _ if behind < -4.0 * Self::SLACK => 1.0 - 4.0 * Self::SLEW,
            _ if behind < -Self::SLACK => 1.0 - Self::SLEW,
            // Inputs are lost for as long as it is far behind, so then it hurries.
            _ if behind > 0.0 => 1.0 + (Self::SLEW * behind).clamp(Self::SLEW, Self::MOST_HASTE),
            _ => 1.0,
        };
        Pace { jump_to: None, speed }
    }
}
