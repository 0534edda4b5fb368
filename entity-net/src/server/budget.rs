//! One client's share of [`Config::byte_budget`](crate::Config::byte_budget).

use std::time::Duration;

/// While values wait, events take no more than this share of the budget.
const EVENT_SHARE: f64 = 0.75;

/// The bytes that may be sent to one client.
#[derive(Debug, Default)]
pub(super) struct Budget {
    /// `None` with no budget. It goes below zero by one chunk at most.
    credit: Option<f64>,
    /// Whether the last send left values waiting.
    has_values_waiting: bool,
}

impl Budget {
    /// Adds what the time between two sends earns. What is left over from earlier is lost.
    pub(super) fn earn(&mut self, bytes_per_second: Option<u32>, interval: Duration) {
        let Some(bytes_per_second) = bytes_per_second else { return };
        let earned = f64::from(bytes_per_second) * interval.as_secs_f64();
        self.credit = Some((self.credit.unwrap_or(0.0) + earned).min(earned));
    }

    pub(super) fn spend(&mut self, bytes: usize) {
        if let Some(credit) = &mut self.credit {
            *credit -= bytes as f64;
        }
    }

    pub(super) fn credit(&self) -> f64 {
        self.credit.unwrap_or(f64::INFINITY)
    }

    pub(super) fn is_limited(&self) -> bool {
        self.credit.is_some()
    }

    /// How much of the credit may go to events.
    pub(super) fn for_events(&self) -> usize {
        let share = if self.has_values_waiting { EVENT_SHARE } else { 1.0 };
        (self.credit() * share) as usize
    }

    pub(super) fn set_values_waiting(&mut self, waiting: bool) {
        self.has_values_waiting = waiting;
    }
}
