//! The entities of a chunk that are younger than its baselines.
//!
//! Before its spawn an entity counts as having its first values. The server knows when each was
//! spawned, and a client only when each appeared there. The two agree wherever it matters, since a
//! client is never taken to know a tick from before an appearance, unless that was the spawn.

use super::block::{SEATS_PER_BLOCK, mask_of, seats_in};

/// When the entities in some seats of a block were spawned.
#[derive(Debug)]
pub(crate) struct Births {
    seats: u64,
    ticks: [u64; SEATS_PER_BLOCK],
}

impl Births {
    pub(crate) fn new() -> Self {
        Self { seats: 0, ticks: [0; SEATS_PER_BLOCK] }
    }

    pub(crate) fn seats(&self) -> u64 {
        self.seats
    }

    /// Notes a tick for those of `seats` that have none yet.
    pub(crate) fn add(&mut self, seats: u64, tick: u64) {
        seats_in(seats & !self.seats).for_each(|seat| self.ticks[seat] = tick);
        self.seats |= seats;
    }

    /// The tick for a seat, or 0 if it has none.
    pub(crate) fn tick_of(&self, seat: usize) -> u64 {
        self.ticks[seat]
    }

    /// The seats of which a trend through this `baseline` says nothing.
    pub(crate) fn without_trend(&self, baseline: u64) -> u64 {
        mask_of(seats_in(self.seats).filter(|&seat| self.ticks[seat] >= baseline))
    }
}
