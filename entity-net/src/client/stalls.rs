//! Announcing that this client will block, and sitting out a server that does.

use std::time::Duration;

use entity_core::extend;

use super::Client;
use crate::session::Session;

/// A server that has announced a stall has begun it once it is silent for this long, and for four of
/// the gaps between its sends.
const STALLED_AFTER: Duration = Duration::from_millis(250);

impl Client {
    /// Whether the last frame announced a stall, so that a transport must not hold its packets back.
    #[cfg(feature = "udp")]
    pub(crate) fn has_announced_stall(&self) -> bool {
        self.has_announced_stall
    }

    /// Sends the stall that the game has announced, if it has.
    pub(super) fn announce_stall(&mut self) {
        let announced = Session::of(&mut self.world).announced_stall.take();
        self.has_announced_stall = announced.is_some();
        let Some(time) = announced else { return };
        if time > self.config.max_stall {
            let text = "this client announces a longer stall than the server will wait for: raise \
                        `Config::max_stall` on both sides";
            extend::warn_once(&mut self.world, "announce_stall", "", text);
        }
        self.uplink.connection.announce_stall(time);
    }

    /// Whether the server is in a stall that it announced. The client's time then stands still, as
    /// the server's does. Ticks never go back, so one that ran on would have to wait as long again.
    pub(super) fn is_server_stalled(&self) -> bool {
        if !self.patience.expects_stall(self.uplink.connection.now(), self.config.timeout) {
            return false;
        }
        let gap = self.time.period().saturating_mul(self.config.send_every);
        self.uplink.silence() >= STALLED_AFTER.max(gap.saturating_mul(4))
    }

    pub(super) fn has_timed_out(&self) -> bool {
        let now = self.uplink.connection.now();
        self.uplink.silence() >= self.patience.longest_silence(now, self.config.timeout)
    }
}
