//! The server's connections: opening them, timing them out and ending them.

use std::collections::{BTreeMap, VecDeque};
use std::sync::MutexGuard;
use std::time::Duration;

use entity_core::World;

use super::client_events::ClientEvent;
use super::ended::Ended;
use super::relevancy::Viewer;
use super::remote_client::{Reception, RemoteClient};
use super::settings::Settings;
use super::snapshot::Snapshot;
use crate::connection::LONGEST_FRAME;
use crate::peer::{ClientId, DisconnectReason};
use crate::shared::Shared;
use crate::wire::InputCoder;

/// Every connection, and the queue of what the game is yet to hear from them.
#[derive(Default)]
pub(super) struct Clients {
    /// The real time that frames have taken, a long one counting as less.
    now: Duration,
    open: BTreeMap<ClientId, RemoteClient>,
    ended: BTreeMap<ClientId, Ended>,
    /// What each client saw when it left, until the game has heard that: its calls run first.
    last_views: BTreeMap<ClientId, Shared<Viewer>>,
    next_id: u64,
    events: VecDeque<(ClientId, ClientEvent)>,
    input_coder: InputCoder,
}

impl Clients {
    pub(super) fn now(&self) -> Duration {
        self.now
    }

    pub(super) fn get_mut(&mut self, client: ClientId) -> Option<&mut RemoteClient> {
        self.open.get_mut(&client)
    }

    pub(super) fn get(&self, client: ClientId) -> Option<&RemoteClient> {
        self.open.get(&client)
    }

    /// What a client sees, or saw last.
    pub(super) fn viewer(&self, client: ClientId) -> Option<&Shared<Viewer>> {
        self.get(client).map(|remote| &remote.viewer).or(self.last_views.get(&client))
    }

    /// The open connections, oldest first.
    pub(super) fn ids(&self) -> impl Iterator<Item = ClientId> {
        self.open.keys().copied()
    }

    pub(super) fn iter_mut(&mut self) -> impl ExactSizeIterator<Item = &mut RemoteClient> {
        self.open.values_mut()
    }

    pub(super) fn viewers(&self) -> impl Iterator<Item = (ClientId, MutexGuard<'_, Viewer>)> {
        self.open.iter().map(|(&id, client)| (id, client.viewer.borrow()))
    }

    pub(super) fn connect(&mut self, user_id: Option<u64>, settings: &Settings) -> ClientId {
        let id = ClientId(self.next_id);
        self.next_id += 1;
        self.open.insert(id, RemoteClient::new(id, user_id, self.now, settings));
        id
    }

    /// Whether a connection has ended, and is still delivering its streams.
    pub(super) fn is_draining(&self, client: ClientId) -> bool {
        self.ended.get(&client).is_some_and(Ended::is_draining)
    }

    pub(super) fn is_any_draining(&self) -> bool {
        self.ended.values().any(Ended::is_draining)
    }

    /// Notes that a client's next event message is its last. Its streams are then delivered when it
    /// [ends](Self::end).
    pub(super) fn mark_leaving(&mut self, client: ClientId) {
        if let Some(remote) = self.open.get_mut(&client) {
            remote.mark_leaving();
        }
    }

    /// Ends a connection now. The game hears of it after what the client sent before.
    pub(super) fn end(&mut self, client: ClientId, reason: DisconnectReason) {
        let Some(remote) = self.open.remove(&client) else { return };
        let drains = remote.is_leaving();
        let reason = reason.explained_by(remote.send_error);
        match reason {
            DisconnectReason::Mismatch(_)
            | DisconnectReason::Limit(_)
            | DisconnectReason::Malformed(_) => log::warn!("{client} is disconnected: {reason}"),
            _ => log::info!("{client} is disconnected: {reason}"),
        }
        let view_centre = remote.viewer.borrow().centre();
        self.events.push_back((client, ClientEvent::Left { reason: reason.clone(), view_centre }));
        self.last_views.insert(client, remote.viewer);
        self.ended.insert(client, Ended::new(remote.downlink, reason, drains));
    }

    /// Moves the clock on, and ends the connections that have been silent for `timeout`.
    pub(super) fn begin_frame(&mut self, elapsed: Duration, timeout: Duration) {
        self.now = self.now.saturating_add(elapsed.min(LONGEST_FRAME));
        self.ended.retain(|_, ended| ended.advance(self.now));
        let mut silent = Vec::new();
        for (&id, client) in &mut self.open {
            let silence = client.begin_frame(self.now);
            if silence >= client.longest_silence(self.now, timeout) {
                silent.push(id);
            }
        }
        for id in silent {
            self.end(id, DisconnectReason::TimedOut);
        }
    }

    /// True if the packet acknowledged an event message, which may let ids go.
    pub(super) fn handle_packet(
        &mut self,
        client: ClientId,
        packet: &[u8],
        world: &mut World,
        snapshot: &Snapshot,
        settings: &Settings,
    ) -> bool {
        let Some(remote) = self.open.get_mut(&client) else {
            if let Some(ended) = self.ended.get_mut(&client) {
                ended.handle_packet(packet);
            }
            return false;
        };
        let acked_before = remote.downlink.read().events;
        let Self { events, input_coder, .. } = self;
        let mut reception = Reception { world, snapshot, settings, events, input_coder };
        match remote.receive(packet, &mut reception) {
            Ok(()) => remote.downlink.read().events > acked_before,
            Err(reason) => {
                self.end(client, reason);
                false
            }
        }
    }

    pub(super) fn poll_packet(&mut self, client: ClientId) -> Option<&[u8]> {
        match self.open.get_mut(&client) {
            Some(remote) => remote.downlink.connection.poll_packet(),
            None => self.ended.get_mut(&client)?.poll_packet(),
        }
    }

    pub(super) fn next_event(&mut self) -> Option<(ClientId, ClientEvent)> {
        self.events.pop_front()
    }

    /// Drops what a client saw last, once all of its calls have run.
    pub(super) fn forget_last_view(&mut self, client: ClientId) {
        self.last_views.remove(&client);
    }

    /// Makes `event` the next one.
    pub(super) fn push_next_event(&mut self, client: ClientId, event: ClientEvent) {
        self.events.push_front((client, event));
    }

    /// Moves a client's events ahead of all others.
    pub(super) fn hurry_events_of(&mut self, client: ClientId) {
        self.events.make_contiguous().sort_by_key(|&(other, _)| other != client);
    }

    /// Drops the RPCs that wait from a client which is not let in after all.
    pub(super) fn drop_calls_of(&mut self, client: ClientId) {
        self.events
            .retain(|(other, event)| *other != client || matches!(event, ClientEvent::Left { .. }));
    }

    /// The tick before which every client has read all events: `u64::MAX` if none is unread.
    /// `None`, which is quicker to find, if that is not past the `wanted` tick.
    pub(super) fn read_horizon(&self, wanted: u64) -> Option<u64> {
        let mut horizon = u64::MAX;
        // The newest client is the last to answer, so it is the quickest to ask.
        for client in self.open.values().rev() {
            match client.downlink.messages().events.oldest_unread_tick() {
                Some(unread) if unread <= wanted => return None,
                Some(unread) => horizon = horizon.min(unread),
                None => {}
            }
        }
        Some(horizon)
    }
}
