//! Finds the ticks that the server ran without this client's input.
//!
//! The server can tell only once such an input has come. Until then, its acknowledgements show it.

use crate::recent_ticks::RecentTicks;
use crate::wire::TickHeader;

/// The ticks for which an input was late, if the client gave one.
#[derive(Debug, Default)]
pub(super) struct LateInputs {
    ticks: RecentTicks,
    /// The ticks before this one have been checked against the prediction.
    first_unchecked: u64,
}

impl LateInputs {
    /// Takes a packet's header, and the first tick whose input is not acknowledged by then.
    pub(super) fn note(&mut self, header: &TickHeader, first_undelivered: u64) {
        self.ticks.insert_back_from(header.tick, header.late_inputs);
        for tick in within_reach(first_undelivered, header.tick) {
            self.ticks.insert(tick);
        }
    }

    /// The late ticks after the last checkpoint, up to this one. If the client has yet to run it,
    /// there is no prediction to check, and they count for the next checkpoint too.
    pub(super) fn take_through(
        &mut self,
        checkpoint: u64,
        next_own_tick: u64,
    ) -> impl Iterator<Item = u64> + use<> {
        let (first, ticks) = (self.first_unchecked, self.ticks);
        if checkpoint < next_own_tick {
            self.first_unchecked = checkpoint + 1;
        }
        within_reach(first, checkpoint).filter(move |&tick| ticks.contains(tick))
    }
}

fn within_reach(first: u64, last: u64) -> impl Iterator<Item = u64> {
    first.max(last.saturating_sub(RecentTicks::REACH))..=last
}
