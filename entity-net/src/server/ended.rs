//! A connection that has ended: it delivers what it still can, and answers with its goodbye.

use std::time::Duration;

use super::downlink::Downlink;
use crate::peer::DisconnectReason;
use crate::wire::{Goodbye, Packet};

/// For how long it goes on delivering what the server had done, at most.
const LONGEST_DRAIN: Duration = Duration::from_secs(5);

/// This much of that goes out at once whatever the rate, since the process may be about to end.
const PARTING_BURST: usize = 32_000;

/// While it drains, it repeats its goodbye this often.
const GOODBYE_INTERVAL: Duration = Duration::from_millis(200);

/// For how long it answers with its goodbye afterwards.
const LINGER: Duration = Duration::from_secs(2);

/// What is left of a client that the game no longer has.
#[derive(Debug)]
pub(super) struct Ended {
    downlink: Downlink,
    /// It names the streams' ends for as long as they are being delivered.
    goodbye: Goodbye,
    /// When the draining or the lingering began.
    since: Duration,
    last_goodbye: Duration,
}

impl Ended {
    /// Says goodbye. With `drains`, what is in the streams goes first.
    pub(super) fn new(downlink: Downlink, reason: DisconnectReason, drains: bool) -> Self {
        let since = downlink.connection.now();
        let stream_ends = Some(downlink.connection.send_streams.map(|stream| stream.end()));
        let goodbye = Goodbye { reason, stream_ends };
        let mut ended = Self { downlink, goodbye, since, last_goodbye: since };
        if drains && ended.downlink.connection.backlog() > 0 {
            ended.send_parting_burst();
        } else {
            ended.stop_draining();
        }
        ended.downlink.connection.send_goodbye(&ended.goodbye);
        ended
    }

    pub(super) fn is_draining(&self) -> bool {
        self.goodbye.stream_ends.is_some()
    }

    /// Runs one frame. False once there is nothing more to do.
    pub(super) fn advance(&mut self, now: Duration) -> bool {
        self.downlink.connection.begin_frame(now);
        if !self.is_draining() {
            return now - self.since < LINGER;
        }
        if now - self.since >= LONGEST_DRAIN {
            self.stop_draining();
            self.downlink.connection.send_goodbye(&self.goodbye);
            return true;
        }
        self.downlink.send_streams(0);
        if now - self.last_goodbye >= GOODBYE_INTERVAL {
            self.last_goodbye = now;
            self.downlink.send_probe();
            self.downlink.connection.send_goodbye(&self.goodbye);
        }
        true
    }

    /// Only acknowledgements are read: the game no longer hears this client.
    pub(super) fn handle_packet(&mut self, packet: &[u8]) {
        if !self.is_draining() {
            return self.downlink.connection.repeat_goodbye(&self.goodbye, packet);
        }
        match self.downlink.connection.read_packet(packet) {
            Ok(Packet::Close(_)) => self.stop_draining(),
            Ok(Packet::Data(data)) if data.has_acks => {
                self.downlink.handle_acks();
                if self.downlink.connection.backlog() == 0 {
                    self.stop_draining();
                    self.downlink.connection.send_goodbye(&self.goodbye);
                }
            }
            Ok(Packet::Data(_) | Packet::Stall(_)) | Err(_) => {}
        }
    }

    pub(super) fn poll_packet(&mut self) -> Option<&[u8]> {
        self.downlink.connection.poll_packet()
    }

    fn send_parting_burst(&mut self) {
        // The burst may fill a queue, which would then drop a goodbye that only came after it.
        self.downlink.connection.send_goodbye(&self.goodbye);
        self.downlink.send_streams(PARTING_BURST);
        // Paying for it could take all the time that there is to repeat what was lost.
        self.downlink.connection.waive_debt();
        self.downlink.budget.waive_debt();
    }

    fn stop_draining(&mut self) {
        self.goodbye.stream_ends = None;
        self.since = self.downlink.connection.now();
        self.downlink.connection.close();
    }
}
