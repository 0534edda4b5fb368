//! Tries each address of a server, and keeps the first whose handshake succeeds.

use std::net::SocketAddr;
use std::time::{Duration, SystemTime};

use super::error::UdpError;
use super::route::Route;
use super::token::ConnectToken;
use crate::connection::LONGEST_FRAME;
use crate::link::Link;
use crate::spans::stage;

/// For how long an address is tried before the next is tried as well, as RFC 8305 advises.
const HEAD_START: Duration = Duration::from_millis(250);

pub(super) struct Routes {
    /// In the order of preference. There is only one once a handshake has succeeded.
    routes: Vec<Route>,
    /// How many of them are being tried, or have been.
    started: usize,
    /// For how long they have been tried, a long frame counting as less.
    waited: Duration,
    timeout: Duration,
    /// In development, when it issued its own tokens.
    issued: Option<SystemTime>,
    /// The user that those tokens name.
    user_id: Option<u64>,
}

impl Routes {
    /// Takes a token for each address, of which there must be one. An address for which no socket
    /// can be opened, as on a machine without IPv6, is left out unless that leaves none.
    pub(super) fn open(tokens: Vec<ConnectToken>, timeout: Duration) -> Result<Self, UdpError> {
        let (mut routes, mut failure) = (Vec::new(), None);
        for token in tokens {
            match Route::open(token) {
                Ok(route) => routes.push(route),
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        match failure {
            Some(error) if routes.is_empty() => Err(error),
            _ => Ok(Self {
                routes,
                started: 1,
                waited: Duration::ZERO,
                timeout,
                issued: None,
                user_id: None,
            }),
        }
    }

    /// [`open`](Self::open), with tokens of its own for a server in development.
    pub(super) fn open_in_development(
        addresses: &[SocketAddr],
        user_id: Option<u64>,
        timeout: Duration,
        now: SystemTime,
    ) -> Result<Self, UdpError> {
        let routes = Self::open(ConnectToken::for_development(addresses, user_id, now), timeout)?;
        Ok(Self { issued: Some(now), user_id, ..routes })
    }

    /// Replaces tokens of its own that have expired, as they do if the clock was behind.
    fn renew_tokens(&mut self, now: SystemTime) {
        if self.issued.is_some_and(|issued| ConnectToken::is_stale_in_development(issued, now)) {
            let addresses: Vec<_> = self.routes.iter().map(Route::server).collect();
            let tokens = ConnectToken::for_development(&addresses, self.user_id, now);
            self.routes.iter_mut().zip(tokens).for_each(|(route, token)| route.restart(token));
            self.issued = Some(now);
        }
    }

    /// The address that is connected, or else the first.
    pub(super) fn server(&self) -> SocketAddr {
        self.routes[0].server()
    }

    /// The route that carries packets, once a handshake has succeeded.
    pub(super) fn connected(&mut self) -> Option<&mut Route> {
        self.routes.first_mut().filter(|route| route.is_connected())
    }

    pub(super) fn set_link(&mut self, link: Link) {
        self.routes.iter_mut().for_each(|route| route.set_link(link));
    }

    /// Begins a frame, and hands over the packets that have arrived.
    pub(super) fn receive(&mut self, elapsed: Duration, mut handle: impl FnMut(&[u8])) {
        stage!(client, "udp_receive");
        self.waited += elapsed.min(LONGEST_FRAME);
        let winner = self.routes[..self.started].iter_mut().position(|route| {
            route.receive(elapsed, &mut handle);
            route.is_connected()
        });
        if let Some(winner) = winner {
            self.routes.swap(0, winner);
            self.routes[1..self.started].iter_mut().for_each(Route::hang_up);
            self.routes.truncate(1);
            self.started = 1;
        }
    }

    /// Sends what is due of each handshake, and starts those whose turn has come.
    pub(super) fn shake_hands(&mut self) {
        self.renew_tokens(SystemTime::now());
        self.routes[..self.started].iter_mut().for_each(Route::shake_hands);
        while self.is_next_due() {
            self.routes[self.started].shake_hands();
            self.started += 1;
        }
    }

    fn is_next_due(&self) -> bool {
        // However many there are, the last has half of the time.
        let head_start = HEAD_START.min(self.timeout / 2 / self.routes.len() as u32);
        let has_failed = |route: &Route| route.is_closed() || route.send_error().is_some();
        self.started < self.routes.len()
            && (self.waited >= head_start * self.started as u32
                || self.routes[..self.started].iter().all(has_failed))
    }

    /// Why the transport cannot go on, if it cannot.
    pub(super) fn failure(&self) -> Option<String> {
        let may_yet_connect =
            self.waited < self.timeout && !self.routes.iter().all(Route::is_closed);
        if self.routes[0].is_connected() || may_yet_connect {
            return None;
        }
        let (mut problems, mut silent) = (Vec::new(), Vec::new());
        for route in &self.routes {
            match route.problem() {
                Some(problem) => problems.push(problem),
                None => silent.push(route.server().to_string()),
            }
        }
        if !silent.is_empty() {
            problems.push(format!(
                "no answer from {}: check that a server runs there, that both sides use tokens or \
                 neither does, and that the token is fresh, unused, issued with that server's key \
                 and for a user who is not connected",
                silent.join(" or ")
            ));
        }
        Some(problems.join("; "))
    }

    /// Sends the transport's own goodbye wherever a handshake has begun.
    pub(super) fn hang_up(&mut self) {
        for route in &mut self.routes[..self.started] {
            route.hang_up();
            route.end_frame();
        }
    }
}
