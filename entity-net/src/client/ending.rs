//! The time between learning that a connection is over, and telling the game.

use std::time::Duration;

use crate::peer::DisconnectReason;
use crate::wire::{Goodbye, Lanes};

/// For how long a client waits for a server's last words: with nothing arriving, and in all.
const LONGEST_SILENCE: Duration = Duration::from_secs(2);
const LONGEST_WAIT: Duration = Duration::from_secs(6);

/// Why a connection is ending, and what is still to arrive on it.
#[derive(Debug)]
pub(super) struct Ending {
    pub(super) reason: DisconnectReason,
    /// Where the server's streams end, for as long as the client waits for them.
    awaited: Option<Lanes<u64>>,
    waited: Duration,
    silence: Duration,
}

impl Ending {
    /// One that waits for nothing.
    pub(super) fn now(reason: DisconnectReason) -> Self {
        Self::from(Goodbye { reason, stream_ends: None })
    }

    pub(super) fn is_waiting(&self) -> bool {
        self.awaited.is_some()
    }

    pub(super) fn stop_waiting(&mut self) {
        self.awaited = None;
    }

    /// A packet has come, and the streams are `received` so far. True if that ends the wait.
    pub(super) fn note_arrival(&mut self, received: Lanes<u64>) -> bool {
        self.silence = Duration::ZERO;
        self.awaited.take_if(|ends| received.reach(*ends)).is_some()
    }

    pub(super) fn advance(&mut self, elapsed: Duration) {
        self.waited += elapsed;
        self.silence += elapsed;
        if self.silence > LONGEST_SILENCE || self.waited > LONGEST_WAIT {
            self.stop_waiting();
        }
    }
}

impl From<Goodbye> for Ending {
    fn from(Goodbye { reason, stream_ends }: Goodbye) -> Self {
        Self { reason, awaited: stream_ends, waited: Duration::ZERO, silence: Duration::ZERO }
    }
}
