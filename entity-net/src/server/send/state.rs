//! What every stage of a send reads.

use std::time::Duration;

use entity_core::World;

use crate::server::settings::Settings;
use crate::server::snapshot::Snapshot;
use crate::session::ServerSide;

/// Why the clients are being brought up to date.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Occasion {
    /// A tick has run, and packets go out.
    Send,
    /// A tick has run. Its events are queued, and go out with the next send.
    BetweenSends,
    /// The world is paused, and its last tick goes out again.
    Heartbeat,
}

/// The state that every client's packets for a tick are made from. No stage changes it.
#[derive(Clone, Copy)]
pub(crate) struct TickState<'a> {
    pub(crate) tick: u64,
    pub(crate) now: Duration,
    pub(crate) time_scale: f32,
    pub(crate) occasion: Occasion,
    /// Only for its family tree.
    pub(crate) world: &'a World,
    /// What game code has decided about clients.
    pub(crate) game: &'a ServerSide,
    pub(crate) snapshot: &'a Snapshot,
    pub(crate) settings: &'a Settings,
}
