//! The clock that runs behind the server.

use super::JUMP_SECONDS;
use super::recent_max::RecentMax;

/// How long a late tick is remembered.
const MEMORY_SECONDS: f64 = 2.0;

/// A tick that is later than this met an outage, which is no reason to stay as far behind.
const STALL_SECONDS: f64 = 0.3;

/// For this long after a stall the backlog makes ticks late, and that is remembered only briefly.
const CATCH_UP_SECONDS: f64 = 4.0;
const CATCH_UP_MEMORY_SECONDS: f64 = 0.25;

/// It corrects a small error by running this much faster or slower than the local time.
const LEAST_SLEW: f64 = 0.1;

/// The moment to draw: as late as can be, while still between two ticks that have arrived.
#[derive(Debug)]
pub(crate) struct DrawClock {
    /// By how much the local time has been ahead of the newest tick.
    lateness: RecentMax,
    tick_rate: f64,
    /// The ticks between the server's sends.
    send_every: f64,
    jump: f64,
    time: Option<f64>,
}

impl DrawClock {
    pub(crate) fn new(tick_rate: f64) -> Self {
        let lateness = RecentMax::new(MEMORY_SECONDS, tick_rate);
        Self { lateness, tick_rate, send_every: 1.0, jump: JUMP_SECONDS * tick_rate, time: None }
    }

    pub(crate) fn set_send_every(&mut self, ticks: u64) {
        self.send_every = ticks as f64;
        self.lateness.set_shortest_stall(STALL_SECONDS * self.tick_rate + self.send_every);
    }

    pub(crate) fn time(&self) -> f64 {
        self.time.unwrap_or(0.0)
    }

    /// Moves on by `elapsed`, to the local time `now`. It never goes back, or past the `newest` tick.
    pub(crate) fn advance(&mut self, now: f64, elapsed: f64, newest: u64) -> f64 {
        let newest = newest as f64;
        if self.lateness.has_stalled_within(now, CATCH_UP_SECONDS * self.tick_rate) {
            self.lateness.forget_before(
                now - (CATCH_UP_MEMORY_SECONDS * self.tick_rate).max(self.send_every * 2.0),
            );
        }
        let wanted = now - self.lateness.add(now, now - newest);
        let mut time = match self.time {
            Some(time) => self.steer(time + elapsed, wanted, elapsed),
            None => wanted,
        };
        // Rounding must not leave it a hair past a tick, which would apply the next one early.
        if (time - time.round()).abs() < 1e-6 {
            time = time.round();
        }
        *self.time.insert(time.clamp(0.0, newest).max(self.time()))
    }

    /// For a pause, when the local time stands still: moves on by `elapsed`, up to the `newest` tick.
    pub(crate) fn run_out(&mut self, elapsed: f64, newest: u64) -> f64 {
        let newest = newest as f64;
        let time = self.time.map_or(newest, |time| (time + elapsed).max(newest - self.jump));
        *self.time.insert(time.min(newest))
    }

    /// Moves `time` towards `wanted`, by as much as a frame of `elapsed` can hide.
    fn steer(&self, time: f64, wanted: f64, elapsed: f64) -> f64 {
        let error = wanted - time;
        if error > self.jump {
            return wanted;
        }
        let most = elapsed * (error.abs() / self.jump).clamp(LEAST_SLEW, 1.0);
        time + error.clamp(-most, most)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn on_a_steady_link_it_draws_the_newest_tick() {
        let mut clock = DrawClock::new(50.0);
        for tick in 0..100 {
            assert_eq!(clock.advance(tick as f64 + 7.0, 1.0, tick), tick as f64);
        }
    }

    #[test]
    fn under_jitter_it_runs_evenly_behind_the_latest_tick() {
        for seed in 0..20 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let (mut clock, mut newest) = (DrawClock::new(50.0), 0);
            for now in 10..1000_u64 {
                newest = newest.max(now - rng.u64(..3));
                let before = clock.time();
                let time = clock.advance(now as f64, 1.0, newest);
                assert!(time <= newest as f64);
                if now > 200 {
                    assert!((0.89..1.11).contains(&(time - before)), "seed {seed} at {now}");
                    assert!(now as f64 - time < 2.01);
                }
            }
        }
    }

    #[test]
    fn it_catches_up_within_a_second_of_an_outage_that_is_too_short_to_jump_over() {
        let mut clock = DrawClock::new(50.0);
        clock.set_send_every(1);
        for now in 0..=120 {
            clock.advance(now as f64, 1.0, if now < 70 { now.min(50) } else { now });
        }
        assert!(clock.time() > 117.0, "{}", clock.time());
    }

    #[test]
    fn it_waits_in_an_outage_and_jumps_when_that_ends() {
        let mut clock = DrawClock::new(50.0);
        for now in 0..200 {
            clock.advance(now as f64, 1.0, now.min(50));
        }
        assert_eq!(clock.time(), 50.0);
        assert_eq!(clock.advance(200.0, 1.0, 200), 200.0);
    }
}
