//! How far a client's connection has come.

use std::fmt;

use crate::peer::DisconnectReason;

/// How far a client's connection has come.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// The server has not let it in yet.
    Connecting,
    /// It follows the server.
    Connected,
    /// It is over. To connect again, see [`Client::reconnect`](crate::Client::reconnect).
    Disconnected(DisconnectReason),
    /// Its last connection ended for this reason, and the server has not let it in again yet.
    Reconnecting(DisconnectReason),
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Connecting => f.write_str("connecting"),
            Self::Connected => f.write_str("connected"),
            Self::Disconnected(reason) => write!(f, "disconnected: {reason}"),
            Self::Reconnecting(reason) => write!(f, "reconnecting, since {reason}"),
        }
    }
}
