//! The server's end of the transport: handshakes, encryption, and which user is which client.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use renetcode2::{NetcodeServer, ServerResult};

use super::access::Access;
use super::error::UdpError;
use super::socket::Socket;
use crate::peer::{ClientId, DisconnectReason};
use crate::server::Server;

/// `renetcode2` can serve several sockets, and ours is its only one.
const SOCKET_ID: usize = 0;

/// A client that has passed the transport's handshake.
#[derive(Debug)]
struct Peer {
    client: ClientId,
    /// Its place in the [`NetcodeServer`].
    slot: usize,
    /// Whether it has shown, by sending a packet, that it knows the handshake is over.
    confirmed: bool,
}

/// Keeps the connections of a [`NetcodeServer`] and those of a [`Server`] in step, and carries
/// packets between the two.
pub(super) struct Peers {
    netcode: NetcodeServer,
    /// By the user id of their tokens, which `renetcode2` calls a client id.
    by_user: BTreeMap<u64, Peer>,
    /// Without tokens, a client makes up its own user id, and so the game is not told it.
    trusts_user_ids: bool,
}

impl Peers {
    /// No peers yet, for a socket that is bound to this address.
    pub(super) fn new(access: &Access, bound: SocketAddr) -> Result<Self, UdpError> {
        Ok(Self {
            netcode: access.netcode(bound)?,
            by_user: BTreeMap::new(),
            trusts_user_ids: access.needs_tokens(),
        })
    }

    /// Moves the clock that tokens are checked against on to this UNIX time. It never goes back.
    pub(super) fn set_time(&mut self, now: Duration) {
        self.netcode.update(now.saturating_sub(self.netcode.current_time()));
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
        match self.netcode.process_packet(SOCKET_ID, from, datagram) {
            ServerResult::Payload { client_id: user, payload } => {
                if let Some(peer) = self.by_user.get_mut(&user) {
                    peer.confirmed = true;
                    server.handle_packet(peer.client, payload);
                }
            }
            ServerResult::ClientConnected { client_id: user, payload, .. } => {
                socket.send(from, payload);
                self.admit(socket, server, user);
            }
            ServerResult::ClientDisconnected { client_id: user, .. } => {
                if let Some(peer) = self.by_user.remove(&user) {
                    server.end(peer.client, DisconnectReason::Left);
                }
            }
            other => send_reply(socket, other),
        }
    }

    /// Connects a user who has just passed the handshake.
    fn admit(&mut self, socket: &Socket, server: &mut Server, user: u64) {
        if !self.by_user.contains_key(&user)
            && let Some(slot) = self.slot_of(user)
        {
            let client =
                if self.trusts_user_ids { server.connect_user(user) } else { server.connect() };
            self.by_user.insert(user, Peer { client, slot, confirmed: false });
            return;
        }
        // A user can get in twice by answering with another token's challenge. The transport cannot
        // tell the two apart, so neither stays.
        while self.netcode.is_client_connected(user) {
            send_reply(socket, self.netcode.disconnect(user));
        }
        if let Some(first) = self.by_user.remove(&user) {
            let why = "one user connected twice".to_owned();
            server.end(first.client, DisconnectReason::Transport(why));
        }
    }

    fn slot_of(&self, user: u64) -> Option<usize> {
        let (slot, _) = self.netcode.clients_id_iter_with_slots().find(|&(_, id)| id == user)?;
        Some(slot)
    }

    /// Sends what the server has for each peer, and forgets those whose connection it has ended.
    pub(super) fn send(&mut self, socket: &Socket, server: &mut Server) {
        let netcode = &mut self.netcode;
        self.by_user.retain(|&user, peer| {
            let is_open = server.is_connected(peer.client);
            if peer.confirmed {
                while let Some(packet) = server.poll_packet(peer.client) {
                    let encrypted = netcode.generate_payload_packet(peer.slot, user, packet);
                    if let Ok((_, to, datagram)) = encrypted {
                        socket.send(to, datagram);
                    }
                }
                if !is_open {
                    // The transport's own goodbye gives no reason and could overtake ours, which
                    // was among those packets. So it is not sent.
                    netcode.disconnect(user);
                }
            } else if is_open {
                // Only a ping ends the client's handshake, and `renetcode2` makes none while other
                // packets flow. So the server's packets wait.
                send_reply(socket, netcode.generate_client_ping(peer.slot, user));
            } else {
                send_reply(socket, netcode.disconnect(user));
            }
            is_open
        });
    }
}

/// Sends the datagram of the transport's own that a result holds, if it holds one.
fn send_reply(socket: &Socket, result: ServerResult<'_, '_>) {
    if let ServerResult::PacketToSend { addr, payload, .. }
    | ServerResult::ConnectionAccepted { addr, payload, .. }
    | ServerResult::ConnectionDenied { addr, payload: Some(payload), .. }
    | ServerResult::ClientDisconnected { addr, payload: Some(payload), .. } = result
    {
        socket.send(addr, payload);
    }
}
