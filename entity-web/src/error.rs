//! What can go wrong before there is a connection.

use std::net::SocketAddr;
use std::{fmt, io};

/// Why a gateway could not be opened, or a page cannot connect at all. What goes wrong later is a
/// [`DisconnectReason`](entity_net::DisconnectReason).
#[non_exhaustive]
pub enum WebError {
    /// The browser has no WebTransport, or withholds it from this page.
    Unsupported,
    /// The `Config` allows packets longer than [`MAX_PACKET_BYTES`](crate::MAX_PACKET_BYTES).
    PacketsTooLong,
    /// A certificate could not be read, made or used.
    #[non_exhaustive]
    Certificate {
        /// What is wrong with it.
        reason: String,
    },
    /// An address could not be understood or looked up.
    #[non_exhaustive]
    Address {
        /// What the system said.
        source: io::Error,
    },
    /// The system would not open a socket.
    #[non_exhaustive]
    Bind {
        /// Where it was to listen.
        address: SocketAddr,
        /// What the system said.
        source: io::Error,
    },
}

impl fmt::Display for WebError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsupported => f.write_str(
                "this browser has no WebTransport here: use a current browser, and a page that comes \
                 by HTTPS or from localhost",
            ),
            Self::PacketsTooLong => f.write_str(
                "the game's packets may not fit in a browser's datagrams: give both sides a \
                 `Config` with `max_packet_bytes(entity_web::MAX_PACKET_BYTES)`",
            ),
            Self::Certificate { reason } => write!(f, "the certificate cannot be used: {reason}"),
            Self::Address { source } => write!(
                f,
                "the address cannot be used ({source}): give a host and a port, as in \"127.0.0.1:4001\""
            ),
            Self::Bind { address, source } => write!(
                f,
                "the gateway cannot listen at {address} ({source}): use an address of this machine, \
                 and a free port that is not the `UdpServer`'s; in development it must be free for \
                 TCP too"
            ),
        }
    }
}

impl std::error::Error for WebError {}

/// The same as `Display`, so that `unwrap`, and `?` in `main`, show the fix.
impl fmt::Debug for WebError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
