//! The limits on what a server can make a client keep.

use crate::peer::DisconnectReason;
use crate::wire::{Decoded, Malformed};

const OVER_HISTORY_LIMIT: Malformed =
    Malformed("the server's recent ticks take more than `Config::max_history_bytes`");

pub(super) const TOO_MANY_ENTITIES: Malformed = Malformed(
    "the server has more entities than this world allows: give both the same `entity_limit`",
);

/// The memory that the server's recent ticks take, roughly.
#[derive(Debug)]
pub(crate) struct HistoryMemory {
    used: usize,
    limit: usize,
}

impl HistoryMemory {
    pub(super) fn new(limit: usize) -> Self {
        Self { used: 0, limit }
    }

    pub(crate) fn charge(&mut self, bytes: usize) -> Decoded<()> {
        self.used = self.used.saturating_add(bytes);
        if self.used <= self.limit { Ok(()) } else { Err(OVER_HISTORY_LIMIT) }
    }

    pub(crate) fn refund(&mut self, bytes: usize) {
        self.used -= bytes;
    }
}

/// Whether an error ends the connection even in a packet that could otherwise be ignored.
pub(crate) fn is_out_of_memory(error: Malformed) -> bool {
    error == OVER_HISTORY_LIMIT
}

/// Tells a limit that a sound server can pass from data that none would send.
pub(crate) fn reason_for(error: Malformed) -> DisconnectReason {
    match error {
        OVER_HISTORY_LIMIT | TOO_MANY_ENTITIES => DisconnectReason::Limit(error.0.to_owned()),
        _ => error.into(),
    }
}
