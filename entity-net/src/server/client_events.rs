//! What the game is yet to hear from its clients. It waits here, since no hook may run while a packet is handled.

use entity_core::EntityId;

use crate::config::Point;
use crate::peer::DisconnectReason;
use crate::wire::ViewTime;

/// One thing that the game is yet to hear from or about a client.
#[derive(Debug)]
pub(super) enum ClientEvent {
    Joined {
        user_id: Option<u64>,
    },
    Rpc(IncomingRpc),
    Left {
        reason: DisconnectReason,
        view_centre: Option<Point>,
    },
    /// It had joined, and nothing waits for it any longer.
    Departs,
    /// The game has heard that it left, and what it owned is still to be dealt with.
    DisposeOfBelongings,
}

/// A call from a client, with its arguments still coded.
#[derive(Debug)]
pub(super) struct IncomingRpc {
    pub(super) entity: EntityId,
    pub(super) method: usize,
    pub(super) view_time: ViewTime,
    /// It waits until the ticks before this one have run.
    pub(super) before_tick: u64,
    pub(super) wants_answer: bool,
    pub(super) arguments: Vec<u8>,
}
