//! The server's end of the transport: handshakes, encryption, and which user is which client.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::ops::RangeInclusive;
use std::time::Instant;

use renetcode2::ServerResult;

use super::access::Access;
use super::clock::{Now, TokenClock};
use super::doors::{Entrance, MOST_CONNECTIONS};
use super::eras::{Eras, Place};
use super::error::UdpError;
use super::relay::Roster;
use super::socket::{SendError, Socket};
use super::token::ConnectToken;
use crate::peer::{ClientId, DisconnectReason};
use crate::server::Server;
use crate::spans::stage;

/// The user id of a peer's token, which `renetcode2` calls a client id, and where it came in.
type Key = (u64, Entrance);

fn keys_of(user: u64) -> RangeInclusive<Key> {
    (user, Entrance::FIRST)..=(user, Entrance::LAST)
}

/// A client that has passed the transport's handshake.
#[derive(Debug)]
struct Peer {
    client: ClientId,
    place: Place,
    /// Whether it has shown, by sending a packet, that it knows the handshake is over.
    confirmed: bool,
}

/// Keeps the connections of the transport and those of a [`Server`] in step, and carries
/// packets between the two.
pub(super) struct Peers {
    eras: Eras,
    clock: TokenClock,
    /// When the clock was last moved on.
    last_frame: Instant,
    by_user: BTreeMap<Key, Peer>,
    /// Without tokens, a client that is given no user id makes one up.
    needs_tokens: bool,
    max_clients: usize,
    stand_ins: Roster,
}

impl Peers {
    /// No peers yet, for a socket that is bound to this address.
    pub(super) fn new(access: Access, bound: SocketAddr, now: Now) -> Result<Self, UdpError> {
        Ok(Self {
            by_user: BTreeMap::new(),
            needs_tokens: access.needs_tokens(),
            max_clients: access.client_limit(),
            stand_ins: Roster::default(),
            eras: Eras::new(access, bound, now.wall)?,
            clock: TokenClock::new(now.wall),
            last_frame: now.instant,
        })
    }

    pub(super) fn needs_tokens(&self) -> bool {
        self.needs_tokens
    }

    pub(super) fn stand_ins(&self) -> Roster {
        self.stand_ins.clone()
    }

    /// Moves the clock that tokens are checked against.
    pub(super) fn set_time(&mut self, now: Now) {
        let elapsed = now.instant - std::mem::replace(&mut self.last_frame, now.instant);
        self.eras.set_time(self.clock.advance(elapsed, now.wall), elapsed);
    }

    /// The clients that are connected by this transport.
    pub(super) fn clients(&self) -> impl Iterator<Item = ClientId> {
        self.by_user.values().map(|peer| peer.client)
    }

    /// Acts on each datagram that is waiting at the socket.
    pub(super) fn receive(&mut self, socket: &Socket, server: &mut Server) {
        stage!(server, "udp_receive");
        socket.receive(|from, datagram| self.handle_datagram(socket, server, from, datagram));
    }

    fn handle_datagram(
        &mut self,
        socket: &Socket,
        server: &mut Server,
        from: SocketAddr,
        datagram: &mut [u8],
    ) {
        let replaces = server.replaces_connections();
        let Some((entrance, result)) = self.eras.process(from, datagram, replaces) else { return };
        match result {
            ServerResult::Payload { client_id: user, payload } => {
                if let Some(peer) = self.by_user.get_mut(&(user, entrance)) {
                    peer.confirmed = true;
                    server.handle_packet(peer.client, payload);
                }
            }
            ServerResult::ClientConnected { client_id: user, payload, user_data, .. } => {
                // In development the id may be made up, and then the game is not told it.
                let is_named = self.needs_tokens || ConnectToken::names_its_user(&user_data);
                let is_known = self.by_user.range(keys_of(user)).next().is_some();
                if is_known && !is_named && !self.by_user.contains_key(&(user, entrance)) {
                    // It is trying several addresses of this server, and one has answered.
                    return self.turn_away(socket, user, entrance);
                }
                _ = socket.send(from, payload);
                self.admit(socket, server, (user, entrance), is_named);
            }
            ServerResult::ClientDisconnected { client_id: user, .. } => {
                if let Some(peer) = self.by_user.remove(&(user, entrance)) {
                    server.end(peer.client, DisconnectReason::Left);
                }
            }
            other => _ = send_reply(socket, other),
        }
    }

    /// Connects a user who has just passed the handshake.
    fn admit(&mut self, socket: &Socket, server: &mut Server, key: Key, is_named: bool) {
        let (user, entrance) = key;
        // A user can get in twice by answering with another token's challenge. The transport cannot
        // tell the two apart, so neither stays.
        if let Some(first) = self.by_user.remove(&key) {
            let why = "one user connected twice".to_owned();
            server.end(first.client, DisconnectReason::Transport(why));
            return self.turn_away(socket, user, entrance);
        }
        // Two doors can let in one too many at once.
        let has_room = match self.by_user.range(keys_of(user)).next() {
            Some(_) => server.replaces_connections(),
            None => self.user_count() < self.max_clients,
        };
        let Some(place) = self.eras.place_of(entrance, user).filter(|_| has_room) else {
            return self.turn_away(socket, user, entrance);
        };
        self.make_room_for(socket, server, user);
        let client = server.open(is_named.then_some(user));
        self.by_user.insert(key, Peer { client, place, confirmed: false });
    }

    /// If a user has all the connections that one may, drops the oldest that is not playing.
    fn make_room_for(&mut self, socket: &Socket, server: &mut Server, user: u64) {
        let own = self.by_user.range(keys_of(user));
        if own.clone().count() >= MOST_CONNECTIONS
            && let Some((&key, _)) =
                own.min_by_key(|(_, it)| (server.is_admitted(it.client), it.client))
            && let Some(peer) = self.by_user.remove(&key)
        {
            server.end(peer.client, DisconnectReason::Replaced);
            while let Some(packet) = server.poll_packet(peer.client) {
                if let Some((to, datagram)) = self.eras.encrypt(peer.place, user, packet) {
                    _ = socket.send(to, datagram);
                }
            }
            tell_if_stand_in(socket, &self.stand_ins, self.eras.disconnect(peer.place, user));
        }
    }

    fn turn_away(&mut self, socket: &Socket, user: u64, entrance: Entrance) {
        while let Some(place) = self.eras.place_of(entrance, user) {
            _ = send_reply(socket, self.eras.disconnect(place, user));
        }
    }

    fn user_count(&self) -> usize {
        self.by_user.keys().map(|&(user, _)| user).collect::<BTreeSet<_>>().len()
    }

    /// Sends what the server has for each peer, and forgets those whose connection it has ended.
    pub(super) fn send(&mut self, socket: &Socket, server: &mut Server) {
        stage!(server, "udp_send");
        let Self { eras, stand_ins, .. } = self;
        self.by_user.retain(|&(user, _), peer| {
            let is_draining = peer.confirmed && server.is_draining(peer.client);
            let is_open = server.is_connected(peer.client) || is_draining;
            let mut latest_send = None;
            if peer.confirmed {
                while let Some(packet) = server.poll_packet(peer.client) {
                    if let Some((to, datagram)) = eras.encrypt(peer.place, user, packet) {
                        latest_send = Some(socket.send(to, datagram));
                    }
                }
                if !is_open {
                    tell_if_stand_in(socket, stand_ins, eras.disconnect(peer.place, user));
                }
            } else if is_open {
                // Only a ping ends the client's handshake, and `renetcode2` makes none while other
                // packets flow. So the server's packets wait.
                latest_send = send_reply(socket, eras.ping(peer.place, user));
            } else {
                send_reply(socket, eras.disconnect(peer.place, user));
            }
            if let Some(result) = latest_send {
                server.set_send_error(peer.client, result.err().map(|error| error.to_string()));
            }
            is_open
        });
    }
}

/// The transport's own goodbye gives no reason and could overtake ours, so other peers do not get it.
fn tell_if_stand_in(socket: &Socket, stand_ins: &Roster, goodbye: ServerResult<'_, '_>) {
    if let ServerResult::ClientDisconnected { addr, .. } = goodbye
        && stand_ins.addresses().contains(&addr)
    {
        send_reply(socket, goodbye);
    }
}

/// Sends the datagram of the transport's own that a result holds, if it holds one.
fn send_reply(socket: &Socket, result: ServerResult<'_, '_>) -> Option<Result<(), SendError>> {
    if let ServerResult::PacketToSend { addr, payload, .. }
    | ServerResult::ConnectionAccepted { addr, payload, .. }
    | ServerResult::ConnectionDenied { addr, payload: Some(payload), .. }
    | ServerResult::ClientDisconnected { addr, payload: Some(payload), .. } = result
    {
        return Some(socket.send(addr, payload));
    }
    None
}

#[cfg(test)]
mod tests;
