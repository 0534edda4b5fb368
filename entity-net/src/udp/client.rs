//! A client on a socket.

use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::time::{Duration, SystemTime};
use std::{fmt, thread};

use entity_core::{Frame, World};

use super::clock::Stopwatch;
use super::error::UdpError;
use super::redial::{Development, Redial, Source};
use super::routes::Routes;
use super::socket::{SendError, resolve};
use super::token::ConnectToken;
use crate::client::{Client, Status};
use crate::link::Link;
use crate::peer::DisconnectReason;
use crate::spans::stage;

/// A [`Client`] on a UDP socket. Dropping it leaves the game and tells the server.
pub struct UdpClient {
    client: Client,
    routes: Routes,
    stopwatch: Stopwatch,
    link: Link,
    /// `None` if it came with a token.
    development: Option<Development>,
    redial: Option<Redial>,
    /// Set from the end of one connection until a redial has passed the handshake.
    is_between_connections: bool,
    /// How often the client had reconnected when that was last acted on.
    reconnects: u64,
}

impl UdpClient {
    /// Starts to connect to the server that the token names. [`status`](Self::status) tells how it goes.
    pub fn connect(client: Client, token: ConnectToken) -> Result<Self, UdpError> {
        let routes = Routes::open(vec![token], client.timeout())?;
        Ok(Self::new(client, routes, None))
    }

    /// Starts to connect, with no token, to a server that was bound with
    /// [`Access::insecure_development`](super::Access::insecure_development). If a name has several
    /// addresses, each is tried.
    pub fn connect_insecure_development(
        client: Client,
        server: impl ToSocketAddrs,
    ) -> Result<Self, UdpError> {
        Self::in_development(client, resolve(server)?, None)
    }

    /// [`connect_insecure_development`](Self::connect_insecure_development), as the user with this
    /// id. The server takes its word for that.
    pub fn connect_user_insecure_development(
        client: Client,
        server: impl ToSocketAddrs,
        user_id: u64,
    ) -> Result<Self, UdpError> {
        Self::in_development(client, resolve(server)?, Some(user_id))
    }

    fn in_development(
        client: Client,
        addresses: Vec<SocketAddr>,
        user_id: Option<u64>,
    ) -> Result<Self, UdpError> {
        let routes =
            Routes::open_in_development(&addresses, user_id, client.timeout(), SystemTime::now())?;
        Ok(Self::new(client, routes, Some(Development { addresses, user_id })))
    }

    fn new(client: Client, routes: Routes, development: Option<Development>) -> Self {
        Self {
            reconnects: client.reconnects(),
            client,
            routes,
            stopwatch: Stopwatch::default(),
            link: Link::perfect(),
            development,
            redial: None,
            is_between_connections: false,
        }
    }

    /// Makes it connect again by itself after a timeout or a failure of the transport, and keep
    /// trying for the time `within`. Its status is [`Status::Reconnecting`] meanwhile.
    ///
    /// Each attempt calls `fetch_token` on a thread of its own, so that may block. If it gives
    /// `None`, it is asked again for the next attempt.
    pub fn redial(
        &mut self,
        within: Duration,
        fetch_token: impl Fn() -> Option<ConnectToken> + Send + Sync + 'static,
    ) {
        self.set_redial(Source::Login(Arc::new(fetch_token)), within);
    }

    /// [`redial`](Self::redial) for a client that connected with no token.
    ///
    /// # Panics
    ///
    /// If it connected with one.
    #[track_caller]
    pub fn redial_insecure_development(&mut self, within: Duration) {
        let Some(development) = self.development.clone() else {
            panic!("this client connected with a token, and needs more of them: call `redial`");
        };
        self.set_redial(Source::Development(development), within);
    }

    fn set_redial(&mut self, source: Source, within: Duration) {
        let redial = self.redial.insert(Redial::new(source, within));
        if self.is_between_connections {
            redial.back_off("there was no answer".to_owned());
        }
    }

    /// Runs one frame, as long as the time since the last: receives, advances the world and sends.
    /// It never waits, so the loop that calls it must.
    pub fn update(&mut self) -> Frame {
        let elapsed = self.stopwatch.lap();
        self.notice_reconnect();
        if self.is_between_connections {
            self.dial_again(elapsed);
        } else {
            self.routes.receive(elapsed, |packet| self.client.handle_packet(packet));
            if !self.has_ended()
                && let Some(problem) = self.routes.failure()
            {
                self.client.disconnect(DisconnectReason::Transport(problem));
            }
        }
        self.give_up_if_late(elapsed);
        let frame = self.client.advance(elapsed);
        self.send();
        self.reconnect_if_lost();
        frame
    }

    /// Makes the real network worse by this much, in each direction, to try a game on a bad one.
    pub fn set_link(&mut self, link: Link) {
        self.link = link;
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

    /// The client inside, to leave and keep the world, or to have a client that can
    /// [redial](Self::redial) do so now.
    pub fn client_mut(&mut self) -> &mut Client {
        &mut self.client
    }

    fn has_ended(&self) -> bool {
        matches!(self.status(), Status::Disconnected(_))
    }

    /// Has the client start again if its connection has ended by accident, and it is to redial.
    fn reconnect_if_lost(&mut self) {
        let Some(redial) = &mut self.redial else { return };
        match self.client.status() {
            Status::Connected => redial.note_success(),
            Status::Disconnected(DisconnectReason::TimedOut | DisconnectReason::Transport(_))
                if redial.failure().is_none() =>
            {
                self.client.reconnect();
                self.notice_reconnect();
            }
            _ => {}
        }
    }

    /// Gives up the present routes if the client has started again, which the game can ask for too.
    fn notice_reconnect(&mut self) {
        if self.reconnects == self.client.reconnects() {
            return;
        }
        self.reconnects = self.client.reconnects();
        self.routes.hang_up();
        self.is_between_connections = true;
        if let (Some(redial), Status::Reconnecting(reason)) =
            (&mut self.redial, self.client.status())
        {
            // An outage that was given up on does not count against this one.
            if redial.failure().is_some() {
                redial.note_success();
            }
            redial.back_off(reason.to_string());
        }
    }

    /// Runs one frame of the wait for a redial's handshake.
    fn dial_again(&mut self, elapsed: Duration) {
        if self.has_ended() {
            return;
        }
        let Some(redial) = &mut self.redial else {
            let why = "a `UdpClient` can reconnect only if it was told how: call `redial` first";
            return self.client.disconnect(DisconnectReason::Transport(why.to_owned()));
        };
        self.client.wait_for_transport();
        // The old socket closes after the new one opens, so the server sees another port.
        if let Some(routes) = redial.begin_attempt(self.client.timeout()) {
            self.routes = routes;
            self.routes.set_link(self.link);
        } else if redial.is_dialling() {
            // The server sends no packet before it has had one.
            self.routes.receive(elapsed, |_| ());
            if self.routes.connected().is_some() {
                self.is_between_connections = false;
                return self.client.greet_afresh();
            }
            if let Some(problem) = self.routes.failure() {
                self.routes.hang_up();
                redial.back_off(problem);
            }
        }
    }

    /// Counts a frame against the time to redial within, also after a handshake.
    fn give_up_if_late(&mut self, elapsed: Duration) {
        if let (Some(redial), Status::Reconnecting(_)) = (&mut self.redial, self.client.status()) {
            redial.count_frame(elapsed);
            if let Some(failure) = redial.failure() {
                self.client.disconnect(DisconnectReason::Transport(failure));
            }
        }
    }

    /// Sends this frame's datagrams. Until the handshake is over those are the transport's own, and
    /// the client keeps its packets.
    fn send(&mut self) {
        stage!(client, "udp_send");
        if let Some(route) = self.routes.connected() {
            while let Some(packet) = self.client.poll_packet() {
                route.send(packet);
            }
            route.end_frame();
            if self.client.has_announced_stall() {
                route.flush_all();
            }
            self.client.set_send_error(route.send_error().map(SendError::to_string));
        } else if self.has_ended() {
            self.routes.hang_up();
        } else if !self.is_between_connections
            || self.redial.as_ref().is_some_and(Redial::is_dialling)
        {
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
            self.notice_reconnect();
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
