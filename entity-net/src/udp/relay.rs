//! What it takes to stand in for a client at a [`UdpServer`](super::UdpServer), with no I/O.
//!
//! For `entity-web` alone, and no promise.

use std::collections::HashSet;
use std::fmt;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use renetcode2::{DisconnectReason as Refusal, NetcodeClient};

use super::error::UdpError;
use super::filter::is_well_framed;
use super::route::handshake;
use super::token::ConnectToken;

/// What a relay must know of its server.
#[derive(Clone, Debug)]
pub struct Terms {
    /// Where it listens.
    pub address: SocketAddr,
    /// False in development.
    pub needs_tokens: bool,
    /// As in its `Config`.
    pub max_packet_bytes: usize,
    /// Where the relay lists its sockets.
    pub roster: Roster,
}

/// The addresses of a server's stand-ins. They cannot read its goodbye, so they get the transport's
/// own after it, which cannot overtake it within one machine.
#[derive(Clone, Debug, Default)]
pub struct Roster(Arc<Mutex<HashSet<SocketAddr>>>);

impl Roster {
    /// Gives the addresses, to read or change.
    pub fn addresses(&self) -> MutexGuard<'_, HashSet<SocketAddr>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// How far a [`StandIn`]'s handshake has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// The server has not answered, which is also how it refuses a token.
    Asking,
    /// Packets can flow.
    Admitted,
    /// The server has no room.
    Full,
    /// It is over.
    Closed,
}

/// A client's end of the handshake and the encryption.
pub struct StandIn(Box<NetcodeClient>);

impl StandIn {
    /// For the holder of a token.
    pub fn with_token(token: &[u8]) -> Result<Self, UdpError> {
        handshake(ConnectToken::from_bytes(token)?).map(Self)
    }

    /// For a server in development.
    pub fn in_development(server: SocketAddr, user_id: Option<u64>) -> Result<Self, UdpError> {
        let token = ConnectToken::for_development(&[server], user_id, SystemTime::now()).pop();
        handshake(token.ok_or(UdpError::BadToken)?).map(Self)
    }

    /// How far the handshake has come.
    pub fn standing(&self) -> Standing {
        match self.0.disconnect_reason() {
            Some(Refusal::ConnectionDenied) => Standing::Full,
            Some(_) => Standing::Closed,
            None if self.0.is_connected() => Standing::Admitted,
            None => Standing::Asking,
        }
    }

    /// The handshake's next datagram, if one is due after `elapsed` more.
    pub fn ask(&mut self, elapsed: Duration) -> Option<&[u8]> {
        self.0.update(elapsed);
        self.0.generate_ping().map(|(datagram, _)| &*datagram)
    }

    /// Takes a datagram from the server, and gives the packet in it, if it has one.
    pub fn open<'a>(&mut self, datagram: &'a mut [u8]) -> Option<&'a [u8]> {
        if is_well_framed(datagram) { self.0.process_packet(datagram) } else { None }
    }

    /// The datagram for a packet.
    pub fn seal(&mut self, packet: &[u8]) -> Option<&[u8]> {
        self.0.generate_payload_packet(packet).ok().map(|(_, datagram)| &*datagram)
    }

    /// The transport's own goodbye.
    pub fn hang_up(&mut self) -> Option<&[u8]> {
        self.0.disconnect().ok().map(|(_, datagram)| &*datagram)
    }
}

impl fmt::Debug for StandIn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("StandIn").field(&self.standing()).finish()
    }
}
