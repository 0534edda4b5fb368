//! A client on a socket.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::time::Duration;
use std::{fmt, thread};

use entity_core::{Frame, World};
use renetcode2::{ClientAuthentication, DisconnectReason as Refusal, NetcodeClient};

use super::clock::Stopwatch;
use super::error::UdpError;
use super::socket::{Socket, resolve};
use super::token::ConnectToken;
use crate::client::{Client, Status};
use crate::connection::LONGEST_FRAME;
use crate::link::{Link, Pipe};
use crate::peer::DisconnectReason;

/// A [`Client`] on a UDP socket. Dropping it leaves the game and tells the server.
pub struct UdpClient {
    client: Client,
    socket: Socket,
    netcode: Box<NetcodeClient>,
    /// The simulated link from the socket to the transport. It is perfect unless one is set.
    incoming: Pipe,
    /// The simulated link from the transport to the socket.
    outgoing: Pipe,
    /// The sum of all frames, which is the clock of the simulated links.
    now: Duration,
    stopwatch: Stopwatch,
}

impl UdpClient {
    /// Starts to connect to the server that the token names. [`status`](Self::status) tells how it goes.
    pub fn connect(client: Client, token: ConnectToken) -> Result<Self, UdpError> {
        let socket = Socket::bind(SocketAddr::new(interface_for(token.server().ip()), 0))?;
        let authentication = ClientAuthentication::Secure { connect_token: token.into_netcode() };
        let netcode =
            NetcodeClient::new(Duration::ZERO, authentication).map_err(|_| UdpError::BadToken)?;
        Ok(Self {
            client,
            socket,
            netcode: Box::new(netcode),
            incoming: Pipe::new(Link::perfect(), 0),
            outgoing: Pipe::new(Link::perfect(), 1),
            now: Duration::ZERO,
            stopwatch: Stopwatch::default(),
        })
    }

    /// Starts to connect, with no token, to a server that was bound with
    /// [`Access::insecure_development`](super::Access::insecure_development).
    pub fn connect_insecure_development(
        client: Client,
        server: impl ToSocketAddrs,
    ) -> Result<Self, UdpError> {
        Self::connect(client, ConnectToken::for_development(resolve(server)?))
    }

    /// Runs one frame, as long as the time since the last: receives, advances the world and sends.
    /// It never waits, so the loop that calls it must.
    pub fn update(&mut self) -> Frame {
        let elapsed = self.stopwatch.lap();
        self.now += elapsed;
        self.receive();
        if !self.has_ended()
            && let Some(problem) = self.check_transport(elapsed)
        {
            self.client.disconnect(DisconnectReason::Transport(problem));
        }
        let frame = self.client.advance(elapsed);
        self.send();
        self.flush(self.now);
        frame
    }

    /// Makes the real network worse by this much, in each direction, to try a game on a bad one.
    pub fn set_link(&mut self, link: Link) {
        self.incoming.set_link(link);
        self.outgoing.set_link(link);
    }

    /// How far the connection has come, and why it ended if it has.
    pub fn status(&self) -> &Status {
        self.client.status()
    }

    /// The world.
    pub fn world(&self) -> &World {
        self.client.world()
    }

    /// The world, to set inputs, send RPCs and draw.
    pub fn world_mut(&mut self) -> &mut World {
        self.client.world_mut()
    }

    /// The client inside, for its statistics.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// The client inside, to leave and keep the world.
    pub fn client_mut(&mut self) -> &mut Client {
        &mut self.client
    }

    fn has_ended(&self) -> bool {
        matches!(self.status(), Status::Disconnected(_))
    }

    /// Hands the client the packets that have arrived. A sender's address proves nothing, so it is
    /// not looked at: only the server's datagrams can be decrypted.
    fn receive(&mut self) {
        self.socket.receive(|_, datagram| self.incoming.send(self.now, datagram));
        while let Some(mut datagram) = self.incoming.receive(self.now) {
            if let Some(packet) = self.netcode.process_packet(&mut datagram) {
                self.client.handle_packet(packet);
            }
        }
    }

    /// Moves the handshake's clock on, and says why the transport cannot go on, if so.
    fn check_transport(&mut self, elapsed: Duration) -> Option<String> {
        if self.netcode.is_connecting() {
            self.netcode.update(elapsed.min(LONGEST_FRAME));
        }
        let server = self.netcode.server_addr();
        let out_of_time = self.netcode.current_time() >= self.client.timeout();
        match self.netcode.disconnect_reason() {
            None if self.netcode.is_connected() || !out_of_time => None,
            Some(Refusal::ConnectionDenied) => Some(format!(
                "the server at {server} is full: try again later, or raise its `Access::max_clients`"
            )),
            Some(Refusal::DisconnectedByServer) => {
                Some(format!("the server at {server} closed the connection"))
            }
            _ => Some(format!(
                "no answer from {server}: check that a server runs there, that both sides use \
                 tokens or neither does, and that the token is fresh, unused, issued with that \
                 server's key and for a user who is not connected"
            )),
        }
    }

    /// Puts this frame's datagrams on the outgoing link. Until the handshake is over those are the
    /// transport's own, and the client keeps its packets.
    fn send(&mut self) {
        if self.netcode.is_connected() {
            while let Some(packet) = self.client.poll_packet() {
                if let Ok((_, datagram)) = self.netcode.generate_payload_packet(packet) {
                    self.outgoing.send(self.now, datagram);
                }
            }
        } else if self.netcode.is_connecting() && self.has_ended() {
            self.hang_up();
        } else if let Some((datagram, _)) = self.netcode.generate_ping() {
            self.outgoing.send(self.now, datagram);
        }
    }

    /// Sends the transport's own goodbye, which gives no reason.
    fn hang_up(&mut self) {
        if let Ok((_, datagram)) = self.netcode.disconnect() {
            self.outgoing.send(self.now, datagram);
        }
    }

    /// Hands the socket the datagrams that have crossed the outgoing link by this time.
    fn flush(&mut self, until: Duration) {
        while let Some(datagram) = self.outgoing.receive(until) {
            self.socket.send(self.netcode.server_addr(), &datagram);
        }
    }
}

/// The local address to bind to. If the server is on this machine, it is one that the network cannot
/// reach.
fn interface_for(server: IpAddr) -> IpAddr {
    match (server, server.is_loopback()) {
        (IpAddr::V4(_), true) => Ipv4Addr::LOCALHOST.into(),
        (IpAddr::V4(_), false) => Ipv4Addr::UNSPECIFIED.into(),
        (IpAddr::V6(_), true) => Ipv6Addr::LOCALHOST.into(),
        (IpAddr::V6(_), false) => Ipv6Addr::UNSPECIFIED.into(),
    }
}

impl Drop for UdpClient {
    fn drop(&mut self) {
        // Disconnecting the client runs hooks, which must not happen while unwinding.
        if thread::panicking() {
            self.hang_up();
        } else {
            self.client.disconnect(DisconnectReason::Left);
            self.send();
        }
        self.flush(Duration::MAX);
    }
}

impl fmt::Debug for UdpClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UdpClient")
            .field("server", &self.netcode.server_addr())
            .field("client", &self.client)
            .finish_non_exhaustive()
    }
}
