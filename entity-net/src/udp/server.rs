//! A server on a socket.

use std::collections::BTreeMap;
use std::net::{SocketAddr, ToSocketAddrs};
use std::time::SystemTime;
use std::{fmt, thread};

use entity_core::{Frame, World};
use renetcode2::{NetcodeServer, ServerResult};

use super::socket::{Socket, resolve};
use super::{Access, Stopwatch, UdpError, unix_time};
use crate::{ClientId, DisconnectReason, Server};

/// A client that has passed the transport's handshake.
#[derive(Debug)]
struct Peer {
    client: ClientId,
    /// Its place in the [`NetcodeServer`].
    slot: usize,
    /// Whether it has shown, by sending a packet, that it knows the handshake is over.
    confirmed: bool,
}

/// A [`Server`] on a UDP socket. Dropping it shuts the server down and tells the clients.
pub struct UdpServer {
    server: Server,
    socket: Socket,
    netcode: NetcodeServer,
    /// By the user id of their tokens.
    peers: BTreeMap<u64, Peer>,
    /// Without tokens, a client makes up its own user id, and so the game is not told it.
    trusts_user_ids: bool,
    stopwatch: Stopwatch,
}

impl UdpServer {
    /// Listens at an address of this machine. With port 0, the system picks a free one.
    pub fn bind(
        server: Server,
        address: impl ToSocketAddrs,
        access: Access,
    ) -> Result<Self, UdpError> {
        let socket = Socket::bind(resolve(address)?)?;
        Ok(Self {
            server,
            netcode: access.netcode(socket.address)?,
            socket,
            peers: BTreeMap::new(),
            trusts_user_ids: access.key.is_some(),
            stopwatch: Stopwatch::default(),
        })
    }

    /// Runs one frame, as long as the time since the last: receives, advances the world and sends.
    /// It never waits, so the loop that calls it must.
    pub fn update(&mut self) -> Frame {
        let now = unix_time(SystemTime::now());
        self.netcode.update(now.saturating_sub(self.netcode.current_time()));
        self.receive();
        let frame = self.server.advance(self.stopwatch.lap());
        self.send();
        frame
    }

    /// Where it listens.
    pub fn local_addr(&self) -> SocketAddr {
        self.socket.address
    }

    /// The world.
    pub fn world(&self) -> &World {
        self.server.world()
    }

    /// The world, to change it.
    pub fn world_mut(&mut self) -> &mut World {
        self.server.world_mut()
    }

    /// The server inside, for its statistics.
    pub fn server(&self) -> &Server {
        &self.server
    }

    /// The server inside, to end connections or to add a [`Host`](crate::Host).
    pub fn server_mut(&mut self) -> &mut Server {
        &mut self.server
    }

    fn receive(&mut self) {
        let Self { server, socket, netcode, peers, trusts_user_ids, .. } = self;
        socket.receive(|from, datagram| match netcode.process_packet(0, from, datagram) {
            ServerResult::Payload { client_id: user, payload } => {
                if let Some(peer) = peers.get_mut(&user) {
                    peer.confirmed = true;
                    server.handle_packet(peer.client, payload);
                }
            }
            ServerResult::ClientConnected { client_id: user, payload, .. } => {
                socket.send(from, payload);
                let slot = netcode.clients_id_iter_with_slots().find(|&(_, id)| id == user);
                match (peers.remove(&user), slot) {
                    (None, Some((slot, _))) => {
                        let client = if *trusts_user_ids {
                            server.connect_user(user)
                        } else {
                            server.connect()
                        };
                        peers.insert(user, Peer { client, slot, confirmed: false });
                    }
                    // A user can get in twice by answering with another token's challenge. The
                    // transport cannot tell the two apart, so neither stays.
                    (first, _) => {
                        while netcode.is_client_connected(user) {
                            forward(socket, netcode.disconnect(user));
                        }
                        if let Some(first) = first {
                            let why = "one user connected twice".to_owned();
                            server.end(first.client, DisconnectReason::Transport(why));
                        }
                    }
                }
            }
            ServerResult::ClientDisconnected { client_id: user, .. } => {
                if let Some(peer) = peers.remove(&user) {
                    server.end(peer.client, DisconnectReason::Left);
                }
            }
            other => forward(socket, other),
        });
    }

    fn send(&mut self) {
        let Self { server, socket, netcode, peers, .. } = self;
        peers.retain(|&user, &mut Peer { client, slot, confirmed }| {
            let is_open = server.is_connected(client);
            if !confirmed {
                // Only a ping ends the client's handshake, and none is made while packets flow.
                let datagram = if is_open {
                    netcode.generate_client_ping(slot, user)
                } else {
                    netcode.disconnect(user)
                };
                forward(socket, datagram);
                return is_open;
            }
            while let Some(packet) = server.poll_packet(client) {
                if let Ok((_, to, datagram)) = netcode.generate_payload_packet(slot, user, packet) {
                    socket.send(to, datagram);
                }
            }
            if !is_open {
                // The transport's own goodbye has no reason, and could overtake ours: it is not sent.
                netcode.disconnect(user);
            }
            is_open
        });
    }
}

/// Sends what the transport has to say for itself, if anything.
fn forward(socket: &Socket, result: ServerResult<'_, '_>) {
    if let ServerResult::PacketToSend { addr, payload, .. }
    | ServerResult::ConnectionAccepted { addr, payload, .. }
    | ServerResult::ConnectionDenied { addr, payload: Some(payload), .. }
    | ServerResult::ClientDisconnected { addr, payload: Some(payload), .. } = result
    {
        socket.send(addr, payload);
    }
}

impl Drop for UdpServer {
    fn drop(&mut self) {
        // The goodbyes go first, so that no hook can delay or prevent them.
        for peer in self.peers.values() {
            self.server.end(peer.client, DisconnectReason::ShutDown);
        }
        self.send();
        if !thread::panicking() {
            self.server.shut_down();
        }
    }
}

impl fmt::Debug for UdpServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UdpServer")
            .field("address", &self.socket.address)
            .field("server", &self.server)
            .finish_non_exhaustive()
    }
}
