//! What hooks can ask only on a client.

use crate::peer::ClientId;
use crate::wire::ViewTime;

/// Who this client is, and how far it has followed the server.
#[derive(Debug, Default)]
pub(crate) struct ClientSide {
    id: Option<ClientId>,
    view_time: ViewTime,
    applied_tick: Option<u64>,
    next_tick: u64,
}

impl ClientSide {
    /// `None` until the server has let it in.
    pub(crate) fn id(&self) -> Option<ClientId> {
        self.id
    }

    pub(crate) fn set_id(&mut self, id: ClientId) {
        self.id = Some(id);
    }

    /// The moment that it last drew.
    pub(crate) fn view_time(&self) -> ViewTime {
        self.view_time
    }

    pub(crate) fn set_view_time(&mut self, time: ViewTime) {
        self.view_time = time;
    }

    /// The first of its own ticks that has not begun, whatever tick the running hook is shown.
    pub(crate) fn next_tick(&self) -> u64 {
        self.next_tick
    }

    pub(crate) fn set_next_tick(&mut self, tick: u64) {
        self.next_tick = tick;
    }

    /// The last of the server's ticks that it has applied.
    pub(crate) fn applied_tick(&self) -> Option<u64> {
        self.applied_tick
    }

    pub(crate) fn set_applied_tick(&mut self, tick: u64) {
        self.applied_tick = Some(tick);
    }
}
