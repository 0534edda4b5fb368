//! The page's end.

mod attempt;
mod js;
mod redial;
mod source;
mod ticket;

use std::fmt;
use std::time::Duration;

use attempt::Attempt;
use entity_core::{Frame, World};
use entity_net::{Client, DisconnectReason, Status};
use js::WebTransport;
use redial::Redial;
use source::{PendingTicket, Source};
pub use ticket::Ticket;

use crate::{MAX_PACKET_BYTES, WebError};

/// A longer frame counts as this long towards giving up on an attempt.
const LONGEST_FRAME: Duration = Duration::from_secs(1);

/// How far the transport has come.
enum Line {
    /// With for how long it has been tried.
    Dialling(Attempt, Duration),
    Open(Attempt),
    Closed,
}

/// A [`Client`] in a browser. Dropping it leaves the game. It works only on `wasm32-unknown-unknown`.
pub struct WebClient {
    client: Client,
    line: Line,
    /// `None` if it came with a ticket.
    development: Option<Source>,
    redial: Option<Redial>,
    /// When the last frame was, on the page's clock.
    last_frame_ms: Option<f64>,
    /// How often the client had reconnected when that was last acted on.
    reconnects: u64,
}

impl WebClient {
    /// Starts to connect to the gateway that the ticket names. [`status`](Self::status) tells how it goes.
    pub fn connect(client: Client, ticket: Ticket) -> Result<Self, WebError> {
        Self::new(client, Box::pin(async { Ok(ticket) }), None)
    }

    /// Starts to connect, with no token, to the gateway of a server in development. `gateway` is its
    /// host and port, such as `127.0.0.1:4001`.
    pub fn connect_insecure_development(client: Client, gateway: &str) -> Result<Self, WebError> {
        let source = source::development(gateway, None)?;
        Self::new(client, source(), Some(source))
    }

    /// [`connect_insecure_development`](Self::connect_insecure_development), as the user with this
    /// id. The server takes its word for that.
    pub fn connect_user_insecure_development(
        client: Client,
        gateway: &str,
        user_id: u64,
    ) -> Result<Self, WebError> {
        let source = source::development(gateway, Some(user_id))?;
        Self::new(client, source(), Some(source))
    }

    fn new(
        client: Client,
        ticket: PendingTicket,
        development: Option<Source>,
    ) -> Result<Self, WebError> {
        if !cfg!(target_family = "wasm") || !WebTransport::is_supported() {
            return Err(WebError::Unsupported);
        }
        if client.max_packet_bytes() > MAX_PACKET_BYTES {
            return Err(WebError::PacketsTooLong);
        }
        let (line, reconnects) =
            (Line::Dialling(Attempt::begin(ticket), Duration::ZERO), client.reconnects());
        Ok(Self { client, line, development, redial: None, last_frame_ms: None, reconnects })
    }

    /// Makes it connect again by itself after a timeout, a failure of the transport or a long time in
    /// the background, and keep trying for the time `within`. Its status is [`Status::Reconnecting`]
    /// meanwhile.
    ///
    /// Each attempt calls `fetch_ticket`. If that gives `None`, it is asked again for the next attempt.
    pub fn redial<F>(&mut self, within: Duration, fetch_ticket: impl Fn() -> F + 'static)
    where
        F: Future<Output = Option<Ticket>> + 'static,
    {
        self.redial = Some(Redial::new(source::login(fetch_ticket), within));
    }

    /// [`redial`](Self::redial) for a client that connected with no ticket.
    ///
    /// # Panics
    ///
    /// If it connected with one.
    #[track_caller]
    pub fn redial_insecure_development(&mut self, within: Duration) {
        let Some(source) = self.development.clone() else {
            panic!("this client connected with a ticket, and needs more of them: call `redial`");
        };
        self.redial = Some(Redial::new(source, within));
    }

    /// Runs one frame, as long as the time since the last: receives, advances the world and sends.
    /// Call it from `requestAnimationFrame`.
    pub fn update(&mut self) -> Frame {
        let now = js::milliseconds();
        let last = self.last_frame_ms.replace(now).unwrap_or(now);
        let elapsed = Duration::try_from_secs_f64((now - last) / 1000.0).unwrap_or_default();

        self.notice_reconnect();
        self.receive(elapsed);
        self.dial(elapsed.min(LONGEST_FRAME));
        let frame = self.client.advance(elapsed);
        self.send();
        self.reconnect_if_lost();
        frame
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

    fn fail(&mut self, why: String) {
        self.client.disconnect(DisconnectReason::Transport(why));
    }

    fn receive(&mut self, elapsed: Duration) {
        let Line::Open(attempt) = &self.line else { return };
        // Also after a long absence, since they may say that the user was kicked or plays elsewhere.
        while let Some(packet) = attempt.receive() {
            self.client.handle_packet(&packet);
        }
        let is_timed_out = elapsed >= self.client.timeout() && self.client.take_timeout();
        if is_timed_out || elapsed >= self.client.longest_absence() {
            let fix =
                if self.redial.is_some() { "" } else { ": connect again, or have it `redial`" };
            return self.fail(format!(
                "the page was in the background or frozen for {} s, which is longer than the server \
                 waits{fix}",
                elapsed.as_secs()
            ));
        }
        // If the server has said why it ends, the client keeps that reason.
        if let Some(why) = attempt.failure() {
            self.fail(why);
        }
    }

    /// Runs one frame of the wait for a connection, if it is waiting.
    fn dial(&mut self, elapsed: Duration) {
        if let (Some(redial), Status::Reconnecting(_)) = (&mut self.redial, self.client.status()) {
            redial.count_frame(elapsed);
            if let Some(why) = redial.failure() {
                self.fail(why);
            }
        }
        if self.has_ended() || matches!(self.line, Line::Open(_)) {
            return;
        }
        self.client.wait_for_transport();
        match std::mem::replace(&mut self.line, Line::Closed) {
            Line::Dialling(attempt, _) if attempt.is_admitted() => {
                self.line = Line::Open(attempt);
                self.client.greet_afresh();
            }
            Line::Dialling(attempt, waited) => {
                let is_late = waited >= self.client.timeout();
                match attempt.failure().or_else(|| is_late.then(|| attempt.delay())) {
                    Some(why) => self.fail_attempt(why),
                    None => self.line = Line::Dialling(attempt, waited + elapsed),
                }
            }
            _ => match self.redial.as_ref().map(Redial::attempt) {
                Some(Some(attempt)) => self.line = Line::Dialling(attempt, Duration::ZERO),
                Some(None) => {}
                None => self.fail(
                    "a `WebClient` can reconnect only if it was told how: call `redial` first"
                        .into(),
                ),
            },
        }
    }

    fn fail_attempt(&mut self, why: String) {
        match (&mut self.redial, self.client.status()) {
            (Some(redial), Status::Reconnecting(_)) => redial.back_off(why),
            _ => self.fail(why),
        }
    }

    fn send(&mut self) {
        if let Line::Open(attempt) = &self.line {
            while let Some(packet) = self.client.poll_packet() {
                attempt.send(packet);
            }
        }
        if self.has_ended() {
            self.line = Line::Closed;
        }
    }

    /// Has the client start again if its connection has ended by accident, and it is to redial.
    fn reconnect_if_lost(&mut self) {
        let Some(redial) = &mut self.redial else { return };
        match self.client.status() {
            Status::Connected => redial.start_over(),
            Status::Disconnected(DisconnectReason::TimedOut | DisconnectReason::Transport(_))
                if redial.failure().is_none() =>
            {
                self.client.reconnect();
                self.notice_reconnect();
            }
            _ => {}
        }
    }

    /// Gives up the present line if the client has started again, which the game can ask for too.
    fn notice_reconnect(&mut self) {
        if self.reconnects == self.client.reconnects() {
            return;
        }
        self.reconnects = self.client.reconnects();
        self.line = Line::Closed;
        if let (Some(redial), Status::Reconnecting(reason)) =
            (&mut self.redial, self.client.status())
        {
            // An outage that was given up on does not count against this one.
            if redial.failure().is_some() {
                redial.start_over();
            }
            redial.back_off(reason.to_string());
        }
    }
}

impl Drop for WebClient {
    fn drop(&mut self) {
        // Disconnecting the client runs hooks, which must not happen while unwinding.
        if !std::thread::panicking() {
            self.notice_reconnect();
            self.client.disconnect(DisconnectReason::Left);
            self.send();
        }
    }
}

impl fmt::Debug for WebClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WebClient").field("client", &self.client).finish_non_exhaustive()
    }
}
