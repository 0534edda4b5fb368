//! The server's end of the transport: handshakes, encryption, and which user is which client.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Instant;

use renetcode2::ServerResult;

use super::access::Access;
use super::clock::{Now, TokenClock};
use super::eras::{Eras, Place};
use super::error::UdpError;
use super::socket::{SendError, Socket};
use crate::peer::{ClientId, DisconnectReason};
use crate::server::Server;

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
    /// By the user id of their tokens, which `renetcode2` calls a client id.
    by_user: BTreeMap<u64, Peer>,
    /// Without tokens, a client makes up its own user id, and so the game is not told it.
    trusts_user_ids: bool,
    max_clients: usize,
}

impl Peers {
    /// No peers yet, for a socket that is bound to this address.
    pub(super) fn new(access: Access, bound: SocketAddr, now: Now) -> Result<Self, UdpError> {
        Ok(Self {
            by_user: BTreeMap::new(),
            trusts_user_ids: access.needs_tokens(),
            max_clients: access.client_limit(),
            eras: Eras::new(access, bound, now.wall)?,
            clock: TokenClock::new(now.wall),
            last_frame: now.instant,
        })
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
        socket.receive(|from, datagram| self.handle_datagram(socket, server, from, datagram));
    }

    fn handle_datagram(
        &mut self,
        socket: &Socket,
        server: &mut Server,
        from: SocketAddr,
        datagram: &mut [u8],
    ) {
        match self.eras.process(from, datagram) {
            ServerResult::Payload { client_id: user, payload } => {
                if let Some(peer) = self.by_user.get_mut(&user) {
                    peer.confirmed = true;
                    server.handle_packet(peer.client, payload);
                }
            }
            ServerResult::ClientConnected { client_id: user, payload, .. } => {
                _ = socket.send(from, payload);
                self.admit(socket, server, user);
            }
            ServerResult::ClientDisconnected { client_id: user, .. } => {
                if let Some(peer) = self.by_user.remove(&user) {
                    server.end(peer.client, DisconnectReason::Left);
                }
            }
            other => _ = send_reply(socket, other),
        }
    }

    /// Connects a user who has just passed the handshake.
    fn admit(&mut self, socket: &Socket, server: &mut Server, user: u64) {
        if !self.by_user.contains_key(&user)
            && self.by_user.len() < self.max_clients
            && let Some(place) = self.eras.place_of(user)
        {
            let client =
                if self.trusts_user_ids { server.connect_user(user) } else { server.connect() };
            self.by_user.insert(user, Peer { client, place, confirmed: false });
            return;
        }
        // A user can get in twice by answering with another token's challenge. The transport cannot
        // tell the two apart, so neither stays. Nor does one too many, whom two eras let in at once.
        while let Some(place) = self.eras.place_of(user) {
            _ = send_reply(socket, self.eras.disconnect(place, user));
        }
        if let Some(first) = self.by_user.remove(&user) {
            let why = "one user connected twice".to_owned();
            server.end(first.client, DisconnectReason::Transport(why));
        }
    }

    /// Sends what the server has for each peer, and forgets those whose connection it has ended.
    pub(super) fn send(&mut self, socket: &Socket, server: &mut Server) {
        let eras = &mut self.eras;
        self.by_user.retain(|&user, peer| {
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
                    // The transport's own goodbye gives no reason and could overtake ours, which
                    // was among those packets. So it is not sent.
                    eras.disconnect(peer.place, user);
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
