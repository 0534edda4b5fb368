//! What can go wrong before there is a connection.

use std::net::SocketAddr;
use std::{fmt, io};

use super::MAX_CLIENTS;

/// Why a socket could not be opened or a token read. What goes wrong later is a
/// [`DisconnectReason`](crate::DisconnectReason).
#[non_exhaustive]
pub enum UdpError {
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
    /// A server that takes tokens listens on every interface, and was not told which address they name.
    NoPublicAddress,
    /// [`Access::max_clients`](super::Access::max_clients) is too high.
    TooManyClients,
    /// The bytes are not those of a [`ConnectToken`](super::ConnectToken).
    BadToken,
}

impl fmt::Display for UdpError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Address { source } => write!(
                f,
                "the address cannot be used ({source}): give a host and a port, as in \"127.0.0.1:4000\""
            ),
            Self::Bind { address, source } => write!(
                f,
                "no UDP socket can be opened at {address} ({source}): use an address of this \
                 machine and a port that is free, or port 0 for any"
            ),
            Self::NoPublicAddress => f.write_str(
                "the server listens on every interface, so it cannot tell which address its tokens \
                 name: set `Access::public_address` to the one that players connect to",
            ),
            Self::TooManyClients => {
                write!(f, "`Access::max_clients` must be at most {MAX_CLIENTS}")
            }
            Self::BadToken => f.write_str(
                "these bytes are not a connect token: pass all that `ConnectToken::to_bytes` gave, \
                 unchanged",
            ),
        }
    }
}

impl std::error::Error for UdpError {}

/// The same as `Display`, so that `unwrap`, and `?` in `main`, show the fix.
impl fmt::Debug for UdpError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
