//! A server on a socket.

use std::net::{SocketAddr, ToSocketAddrs};
use std::time::Duration;
use std::{fmt, thread};

use entity_core::{Frame, World};

use super::access::Access;
use super::buffers::BufferSize;
use super::clock::{Now, Stopwatch};
use super::error::UdpError;
use super::peers::Peers;
use super::relay::Terms;
use super::socket::Socket;
use crate::peer::DisconnectReason;
use crate::server::Server;

/// Even with no tick due, packets are read and sent this often.
const LONGEST_SLEEP: Duration = Duration::from_millis(20);

/// A [`Server`] on a UDP socket. Dropping it shuts the server down and tells the clients.
pub struct UdpServer {
    server: Server,
    socket: Socket,
    peers: Peers,
    stopwatch: Stopwatch,
}

impl UdpServer {
    /// Listens at an address of this machine. With port 0, the system picks a free one. If a name
    /// has several addresses, it listens at the first that it can.
    pub fn bind(
        server: Server,
        address: impl ToSocketAddrs,
        access: Access,
    ) -> Result<Self, UdpError> {
        let socket = Socket::bind_any(address, BufferSize::for_server(access.client_limit()))?;
        let peers = Peers::new(access, socket.address(), Now::read())?;
        Ok(Self { server, socket, peers, stopwatch: Stopwatch::default() })
    }

    /// Runs one frame, as long as the time since the last: receives, advances the world and sends.
    /// It never waits, so the loop that calls it must, as with [`wait_for_tick`](Self::wait_for_tick).
    pub fn update(&mut self) -> Frame {
        self.peers.set_time(Now::read());
        self.peers.receive(&self.socket, &mut self.server);
        let frame = self.server.advance(self.stopwatch.lap());
        self.peers.send(&self.socket, &mut self.server);
        frame
    }

    /// Sleeps until the next tick is due, and for 20 ms at most. It paces a loop that has no display.
    pub fn wait_for_tick(&self) {
        let until_tick = self.server.time_until_tick().min(LONGEST_SLEEP);
        thread::sleep(until_tick.saturating_sub(self.stopwatch.running_time()));
    }

    /// For `entity-web` alone, and no promise.
    #[doc(hidden)]
    pub fn relay_terms(&self) -> Terms {
        Terms {
            address: self.local_addr(),
            needs_tokens: self.peers.needs_tokens(),
            max_packet_bytes: self.server.max_packet_bytes(),
            roster: self.peers.stand_ins(),
        }
    }

    /// Where it listens.
    pub fn local_addr(&self) -> SocketAddr {
        self.socket.address()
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
}

impl Drop for UdpServer {
    fn drop(&mut self) {
        // The goodbyes go first, so that no hook can delay or prevent them. In a panic the world may
        // be half changed, so no more of it is sent.
        if thread::panicking() {
            for client in self.peers.clients() {
                self.server.end(client, DisconnectReason::ShutDown);
            }
        } else {
            self.server.end_all();
        }
        self.peers.send(&self.socket, &mut self.server);
        if !thread::panicking() {
            self.server.shut_down();
        }
    }
}

impl fmt::Debug for UdpServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UdpServer")
            .field("address", &self.socket.address())
            .field("server", &self.server)
            .finish_non_exhaustive()
    }
}
