//! What every stage of a send reads.

use crate::server::relevancy::Relevancy;
use crate::server::settings::Settings;
use crate::server::snapshot::Snapshot;
use crate::session::ServerSide;
use crate::wire::Version;

/// The state that every client's packets for a tick are made from. No stage changes it.
#[derive(Clone, Copy)]
pub(crate) struct TickState<'a> {
    pub(crate) version: Version,
    pub(crate) time_scale: f32,
    /// Whether packets go out. If not, events are queued for the next send.
    pub(crate) is_send: bool,
    pub(in crate::server) relevancy: &'a Relevancy,
    /// What game code has decided about clients.
    pub(crate) game: &'a ServerSide,
    pub(crate) snapshot: &'a Snapshot,
    pub(crate) settings: &'a Settings,
}

impl TickState<'_> {
    #[inline]
    pub(crate) fn tick(&self) -> u64 {
        self.version.tick
    }
}
