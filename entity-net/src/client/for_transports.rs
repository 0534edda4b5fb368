//! What a transport that redials needs of its client.

use std::time::Duration;

use super::Client;
use crate::peer::DisconnectReason;

/// For `udp` and `entity-web` alone, and no promise.
#[doc(hidden)]
impl Client {
    /// As in its `Config`.
    pub fn timeout(&self) -> Duration {
        self.config.timeout
    }

    /// As in its `Config`.
    pub fn max_packet_bytes(&self) -> usize {
        self.config.max_packet_bytes
    }

    /// Whether the server has just said that it timed the client out. That is then forgotten, so that
    /// the transport can [`disconnect`](Self::disconnect) with the cause.
    pub fn take_timeout(&mut self) -> bool {
        self.ending.take_if(|ending| ending.reason == DisconnectReason::TimedOut).is_some()
    }

    /// The server may wait this long for a client that sends nothing, and no longer.
    pub fn longest_absence(&self) -> Duration {
        let now = self.uplink.connection.now();
        self.patience
            .longest_silence(now, self.config.timeout)
            .saturating_add(self.config.max_stall)
    }

    /// How often it has been told to [`reconnect`](Self::reconnect).
    pub fn reconnects(&self) -> u64 {
        self.reconnects
    }

    /// For a frame in which the transport has no connection: nothing is sent, and no time runs out.
    pub fn wait_for_transport(&mut self) {
        while self.poll_packet().is_some() {}
        self.uplink.excuse_silence();
    }

    /// The transport has a connection now, so the client's first packet is queued again.
    pub fn greet_afresh(&mut self) {
        self.queue_greeting();
    }
}
