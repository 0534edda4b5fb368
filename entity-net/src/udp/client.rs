//! A client on a socket.

use std::net::ToSocketAddrs;
use std::time::SystemTime;
use std::{fmt, thread};

use entity_core::{Frame, World};

use super::clock::Stopwatch;
use super::error::UdpError;
use super::routes::Routes;
use super::socket::{SendError, resolve};
use super::token::ConnectToken;
use crate::client::{Client, Status};
use crate::link::Link;
use crate::peer::DisconnectReason;

/// A [`Client`] on a UDP socket. Dropping it leaves the game and tells the server.
pub struct UdpClient {
    client: Client,
    routes: Routes,
    stopwatch: Stopwatch,
}

impl UdpClient {
    /// Starts to connect to the server that the token names. [`status`](Self::status) tells how it goes.
    pub fn connect(client: Client, token: ConnectToken) -> Result<Self, UdpError> {
        let routes = Routes::open(vec![token], client.timeout())?;
        Ok(Self { client, routes, stopwatch: Stopwatch::default() })
    }

    /// Starts to connect, with no token, to a server that was bound with
    /// [`Access::insecure_development`](super::Access::insecure_development). If a name has several
    /// addresses, each is tried.
    pub fn connect_insecure_development(
        client: Client,
        server: impl ToSocketAddrs,
    ) -> Result<Self, UdpError> {
        let addresses = resolve(server)?;
        let routes = Routes::open_in_development(&addresses, client.timeout(), SystemTime::now())?;
        Ok(Self { client, routes, stopwatch: Stopwatch::default() })
    }

    /// Runs one frame, as long as the time since the last: receives, advances the world and sends.
    /// It never waits, so the loop that calls it must.
    pub fn update(&mut self) -> Frame {
        let elapsed = self.stopwatch.lap();
        self.routes.receive(elapsed, |packet| self.client.handle_packet(packet));
        if !self.has_ended()
            && let Some(problem) = self.routes.failure()
        {
            self.client.disconnect(DisconnectReason::Transport(problem));
        }
        let frame = self.client.advance(elapsed);
        self.send();
        frame
    }

    /// Makes the real network worse by this much, in each direction, to try a game on a bad one.
    pub fn set_link(&mut self, link: Link) {
        self.routes.set_link(link);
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

    /// Sends this frame's datagrams. Until the handshake is over those are the transport's own, and
    /// the client keeps its packets.
    fn send(&mut self) {
        if let Some(route) = self.routes.connected() {
            while let Some(packet) = self.client.poll_packet() {
                route.send(packet);
            }
            route.end_frame();
            self.client.set_send_error(route.send_error().map(SendError::to_string));
        } else if self.has_ended() {
            self.routes.hang_up();
        } else {
            self.routes.shake_hands();
        }
    }
}

impl Drop for UdpClient {
    fn drop(&mut self) {
        // Disconnecting the client runs hooks, which must not happen while unwinding.
        if thread::panicking() {
            self.routes.hang_up();
        } else {
            self.client.disconnect(DisconnectReason::Left);
            self.send();
        }
    }
}

impl fmt::Debug for UdpClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UdpClient")
            .field("server", &self.routes.server())
            .field("client", &self.client)
            .finish_non_exhaustive()
    }
}
