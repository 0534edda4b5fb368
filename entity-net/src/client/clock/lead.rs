//! The clock that runs ahead of the server: the world's own.

use super::JUMP_SECONDS;
use super::recent_max::RecentMax;

/// How long a late packet is remembered. A late input costs more than a late tick.
const MEMORY_SECONDS: f64 = 4.0;

/// Spare ticks, for a packet that is later than any of the recent ones.
const MARGIN: f64 = 1.5;

/// The least that the margin may come to at a high tick rate.
const LEAST_MARGIN_SECONDS: f64 = 0.025;

/// One packet says nothing of jitter, so at first it is taken to be this share of the round trip.
const FIRST_JITTER: f64 = 1.0 / 3.0;

/// How much slower than the server's a clock is taken to be, at most.
const MOST_DRIFT: f64 = 0.01;

/// Drift is averaged over this long, so that jitter cancels out.
const DRIFT_SECONDS: f64 = 30.0;

/// This much further ahead than needed is left alone, so the speed is mostly exactly 1.
const SLACK: f64 = 1.5;

/// The longest time between two packets that arrive to allow for.
const LONGEST_GAP_SECONDS: f64 = 0.1;

/// How much faster or slower than the local time it runs, usually and at most.
const SLEW: f64 = 0.05;
const MOST_HASTE: f64 = 0.5;

/// What the world's clock should do in one frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Pace {
    pub(crate) jump_to: Option<u64>,
    pub(crate) speed: f64,
}

/// How fast the needed lead grows, as it does when the local clock is slower than the server's.
#[derive(Debug, Default)]
struct Drift {
    /// The time and the value of the last need.
    last: Option<(f64, f64)>,
    slope: f64,
}

impl Drift {
    fn add(&mut self, now: f64, need: f64, memory: f64) -> f64 {
        if let Some((then, before)) = self.last.replace((now, need)) {
            let surprise = need - before - self.slope * (now - then);
            self.slope += surprise / memory.max(now - then);
        }
        self.slope
    }
}

/// How far ahead of the local time the world must be, for inputs to reach the server in time.
#[derive(Debug)]
pub(crate) struct LeadClock {
    tick_rate: f64,
    /// The lead that each recent packet would have needed.
    needs: RecentMax,
    drift: Drift,
    /// `None` until the server has acknowledged a packet.
    lead: Option<f64>,
    /// When the newest acknowledged packet was sent.
    last_sent: Option<f64>,
    has_jumped: bool,
}

impl LeadClock {
    pub(crate) fn new(tick_rate: f64) -> Self {
        Self {
            tick_rate,
            needs: RecentMax::new(MEMORY_SECONDS, tick_rate),
            drift: Drift::default(),
            lead: None,
            last_sent: None,
            has_jumped: false,
        }
    }

    /// Drops what was measured at another time scale, where a round trip held other ticks.
    pub(crate) fn forget_link(&mut self) {
        self.needs.clear();
        self.drift = Drift::default();
    }

    /// A packet that left at `sent` reached the server before its tick `arrival`.
    pub(crate) fn observe(&mut self, now: f64, sent: f64, arrival: u64) {
        let rate = self.tick_rate;
        let longest_gap = (LONGEST_GAP_SECONDS * rate).max(2.0);
        // The packets between the last one that was acknowledged and this one may have been lost.
        // If so, the inputs from all that time first reached the server in this packet, and the
        // lead must be enough for the oldest of them.
        let oldest_input = match self.last_sent.replace(sent) {
            Some(last) => last.max(sent - longest_gap),
            None => sent - 1.0 - ((now - sent) * FIRST_JITTER).min(longest_gap),
        };
        let need = arrival as f64 - 1.0 - oldest_input;
        // By a slow clock, what was needed a while ago is too little now.
        let drift = self.drift.add(now, need, DRIFT_SECONDS * rate).clamp(0.0, MOST_DRIFT);
        let worst = self.needs.add(now, need) + drift * MEMORY_SECONDS * rate / 2.0;
        self.lead = Some(worst + MARGIN.max(LEAST_MARGIN_SECONDS * rate));
    }

    /// For a frame that ends at the local time `now`, and simulates `elapsed` from `position`.
    pub(crate) fn pace(&mut self, now: f64, elapsed: f64, position: f64) -> Pace {
        let Some(lead) = self.lead else { return Pace { jump_to: None, speed: 1.0 } };
        let jump = JUMP_SECONDS * self.tick_rate;
        let wanted = now + lead - elapsed;
        let behind = wanted - position;
        if !self.has_jumped || behind > jump / 4.0 + MARGIN {
            self.has_jumped = true;
            return Pace { jump_to: Some(wanted.ceil() as u64), speed: 1.0 };
        }
        let speed = if behind < -jump - SLACK {
            // The server has stalled. Ticks never go back, so wait for it.
            0.0
        } else if behind < -4.0 * SLACK {
            1.0 - 4.0 * SLEW
        } else if behind < -SLACK {
            1.0 - SLEW
        } else if behind > 0.0 {
            // Inputs are lost for as long as it is far behind, so then it hurries.
            1.0 + (SLEW * behind).clamp(SLEW, MOST_HASTE)
        } else {
            1.0
        };
        Pace { jump_to: None, speed }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The server's tick when the local time is 0.
    const SERVER_AHEAD: u64 = 1000;

    #[test]
    fn it_settles_just_far_enough_ahead_for_the_slowest_packets() {
        for seed in 0..20 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let (mut clock, mut position) = (LeadClock::new(50.0), 0.0);
            for now in 10..1000 {
                let (sent, delay) = (now - 8, rng.u64(2..=5));
                clock.observe(now as f64, sent as f64, SERVER_AHEAD + sent + delay);
                let pace = clock.pace(now as f64, 1.0, position);
                assert!(pace.jump_to.is_some() == (now == 10), "seed {seed} at {now}");
                position = pace.jump_to.map_or(position, |tick| tick as f64) + pace.speed;
                let ahead = position - (SERVER_AHEAD + now) as f64;
                assert!(now < 300 || (6.0..9.5).contains(&ahead), "seed {seed} at {now}: {ahead}");
            }
        }
    }

    #[test]
    fn it_waits_for_a_server_that_has_stalled_and_jumps_after_its_own_stall() {
        let mut clock = LeadClock::new(50.0);
        assert_eq!(clock.pace(0.0, 1.0, 0.0), Pace { jump_to: None, speed: 1.0 });
        clock.observe(10.0, 10.0, 110);
        let start = clock.pace(10.0, 1.0, 0.0).jump_to.unwrap();
        assert_eq!(clock.pace(10.0, 1.0, start as f64 + 50.0), Pace { jump_to: None, speed: 0.0 });
        assert_eq!(clock.pace(60.0, 1.0, start as f64).jump_to, Some(start + 50));
    }
}
