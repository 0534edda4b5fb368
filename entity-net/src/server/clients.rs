//! The server's connections: opening them, timing them out and ending them.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use entity_core::World;

use super::in_flight::PacketRecord;
use super::relevancy::Viewer;
use super::remote_client::{Reception, RemoteClient};
use super::requests::Request;
use super::settings::Settings;
use super::snapshot::Snapshot;
use crate::connection::{Connection, LONGEST_FRAME};
use crate::peer::{ClientId, DisconnectReason};

/// How long an ended connection goes on answering with its goodbye.
const LINGER: Duration = Duration::from_secs(2);

/// A connection that has ended.
struct Ended {
    connection: Connection<PacketRecord>,
    reason: DisconnectReason,
    since: Duration,
}

/// Every connection, and the queue of what the game is yet to hear from them.
#[derive(Default)]
pub(super) struct Clients {
    /// The real time that frames have taken, a long one counting as less.
    now: Duration,
    open: BTreeMap<ClientId, RemoteClient>,
    ended: BTreeMap<ClientId, Ended>,
    next_id: u64,
    requests: VecDeque<(ClientId, Request)>,
}

impl Clients {
    pub(super) fn now(&self) -> Duration {
        self.now
    }

    #[cfg(feature = "udp")]
    pub(super) fn get_mut(&mut self, client: ClientId) -> Option<&mut RemoteClient> {
        self.open.get_mut(&client)
    }

    pub(super) fn get(&self, client: ClientId) -> Option<&RemoteClient> {
        self.open.get(&client)
    }

    /// The open connections, oldest first.
    pub(super) fn ids(&self) -> impl Iterator<Item = ClientId> {
        self.open.keys().copied()
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = &mut RemoteClient> {
        self.open.values_mut()
    }

    pub(super) fn viewers(&mut self) -> impl Iterator<Item = (ClientId, &mut Viewer)> {
        self.open.iter_mut().map(|(&id, client)| (id, &mut client.viewer))
    }

    pub(super) fn connect(&mut self, user_id: Option<u64>) -> ClientId {
        let id = ClientId(self.next_id);
        self.next_id += 1;
        self.open.insert(id, RemoteClient::new(id, user_id, self.now));
        id
    }

    /// Ends a connection now. The game hears of it after what the client sent before.
    pub(super) fn end(&mut self, client: ClientId, reason: DisconnectReason) {
        let Some(remote) = self.open.remove(&client) else { return };
        let reason = reason.explained_by(remote.send_error);
        match reason {
            DisconnectReason::Mismatch(_)
            | DisconnectReason::Limit(_)
            | DisconnectReason::Malformed(_) => log::warn!("{client} is disconnected: {reason}"),
            _ => log::info!("{client} is disconnected: {reason}"),
        }
        let mut connection = remote.downlink.connection;
        connection.close(&reason);
        self.requests.push_back((client, Request::Left(reason.clone())));
        self.ended.insert(client, Ended { connection, reason, since: self.now });
    }

    /// Moves the clock on, and ends the connections that have been silent for `timeout`.
    pub(super) fn begin_frame(&mut self, elapsed: Duration, timeout: Duration) {
        let mut silent = Vec::new();
        for (&id, client) in &mut self.open {
            if self.now - client.begin_frame(self.now) >= timeout {
                silent.push(id);
            }
        }
        self.now = self.now.saturating_add(elapsed.min(LONGEST_FRAME));
        for id in silent {
            self.end(id, DisconnectReason::TimedOut);
        }
        self.ended.retain(|_, ended| self.now - ended.since < LINGER);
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
                ended.connection.repeat_goodbye(&ended.reason, packet);
            }
            return false;
        };
        let acked_before = remote.downlink.messages().acked();
        let requests = &mut self.requests;
        let mut reception = Reception { now: self.now, world, snapshot, settings, requests };
        match remote.receive(packet, &mut reception) {
            Ok(()) => remote.downlink.messages().acked() > acked_before,
            Err(reason) => {
                self.end(client, reason);
                false
            }
        }
    }

    pub(super) fn poll_packet(&mut self, client: ClientId) -> Option<&[u8]> {
        match self.open.get_mut(&client) {
            Some(remote) => remote.downlink.connection.poll_packet(),
            None => self.ended.get_mut(&client)?.connection.poll_packet(),
        }
    }

    pub(super) fn next_request(&mut self) -> Option<(ClientId, Request)> {
        self.requests.pop_front()
    }

    /// Makes `request` the next one.
    pub(super) fn push_next_request(&mut self, client: ClientId, request: Request) {
        self.requests.push_front((client, request));
    }

    /// The first tick whose events some client has not acknowledged, if that is after `tick`.
    pub(super) fn first_unacked_tick_after(&self, tick: u64) -> Option<u64> {
        let mut first = u64::MAX;
        // The newest client is the last to answer, so it is the quickest to ask.
        for client in self.open.values().rev() {
            match client.downlink.messages().oldest_unacked_tick() {
                Some(unacked) if unacked <= tick => return None,
                Some(unacked) => first = first.min(unacked),
                None => {}
            }
        }
        Some(first)
    }
}
