//! For how long the other side may be silent.

use std::time::Duration;

/// A stall that was announced.
#[derive(Clone, Copy, Debug)]
struct Stall {
    announced: Duration,
    length: Duration,
}

impl Stall {
    fn end(self) -> Duration {
        self.announced.saturating_add(self.length)
    }
}

/// Lengthens a connection's timeout while a stall is expected. An announcement does not break a
/// silence, so repeating it keeps no connection open.
#[derive(Debug, Default)]
pub(crate) struct Patience {
    stall: Option<Stall>,
}

impl Patience {
    /// Expects a stall from `now` on, unless one is expected that ends later.
    pub(crate) fn expect_stall(&mut self, now: Duration, length: Duration) {
        let stall = Stall { announced: now, length };
        match &mut self.stall {
            Some(earlier) if earlier.end() >= stall.end() => {}
            // The silence may be the earlier one's, which a short one must not cut off.
            Some(earlier) if now < earlier.end() && length < earlier.length => {
                earlier.announced = stall.end() - earlier.length;
            }
            _ => self.stall = Some(stall),
        }
    }

    pub(crate) fn expects_stall(&self, now: Duration, timeout: Duration) -> bool {
        self.longest_silence(now, timeout) > timeout
    }

    /// The silence that ends the connection at `now`.
    pub(crate) fn longest_silence(&self, now: Duration, timeout: Duration) -> Duration {
        match self.stall {
            Some(stall) if now < stall.end().saturating_add(timeout) => {
                timeout.saturating_add(stall.length)
            }
            _ => timeout,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seconds(count: u64) -> Duration {
        Duration::from_secs(count)
    }

    #[test]
    fn a_stall_lengthens_the_timeout_until_it_is_a_timeout_overdue() {
        let mut patience = Patience::default();
        patience.expect_stall(seconds(100), seconds(30));
        let at = |now| patience.longest_silence(seconds(now), seconds(10)).as_secs();
        assert_eq!([100, 139, 140].map(at), [40, 40, 10]);
    }

    #[test]
    fn a_short_stall_does_not_cut_a_long_one_off() {
        let mut patience = Patience::default();
        patience.expect_stall(seconds(100), seconds(30));
        patience.expect_stall(seconds(101), seconds(1));
        patience.expect_stall(seconds(128), seconds(5));
        let at = |now| patience.longest_silence(seconds(now), seconds(10)).as_secs();
        assert_eq!([128, 142, 143].map(at), [40, 40, 10]);
    }
}
