//! Who is connected, and why they no longer are.

use std::fmt;

/// Names one connection to a server. It is never given out twice.
#[doc(alias = "NetPlayer")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, entity_core::SyncValue)]
pub struct ClientId(pub(crate) u64);

impl ClientId {
    /// How many connections the server had before this one.
    pub fn number(self) -> u64 {
        self.0
    }
}

impl fmt::Display for ClientId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "client {}", self.0)
    }
}

/// As its [number](ClientId::number). Another run of the server gives that to another connection.
#[cfg(feature = "serde")]
impl serde::Serialize for ClientId {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u64(self.0)
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for ClientId {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        u64::deserialize(deserializer).map(Self)
    }
}

/// Why a connection ended. Both sides learn the same reason, unless the goodbye is lost or a client
/// gives one that only a server can have.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DisconnectReason {
    /// The client chose to leave.
    Left,
    /// The game on the server ended it, with these words.
    Kicked(String),
    /// The other side was silent for too long.
    TimedOut,
    /// The server shut down.
    ShutDown,
    /// The two builds disagree; this is the first difference.
    Mismatch(String),
    /// A limit in the [`Config`](crate::Config) was passed.
    Limit(String),
    /// The other side sent what no sound peer would.
    Malformed(String),
    /// The transport failed or refused.
    Transport(String),
    /// The same user connected again; see [`Config::rejoin_within`](crate::Config::rejoin_within).
    Replaced,
}

impl DisconnectReason {
    /// Whether the game on the server chose to end it.
    pub(crate) fn is_servers_decision(&self) -> bool {
        matches!(self, Self::Kicked(_) | Self::ShutDown)
    }

    /// A timeout while the transport could not send is the transport's failure.
    pub(crate) fn explained_by(self, send_error: Option<String>) -> Self {
        match (self, send_error) {
            (Self::TimedOut, Some(error)) => Self::Transport(error),
            (reason, _) => reason,
        }
    }
}

impl fmt::Display for DisconnectReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Left => f.write_str("the client left"),
            Self::Kicked(text) => write!(f, "the server ended the connection: {text}"),
            Self::TimedOut => f.write_str("the other side stopped answering"),
            Self::ShutDown => f.write_str("the server shut down"),
            Self::Mismatch(text) => {
                write!(f, "the two builds differ, so run the same one on both sides: {text}")
            }
            Self::Limit(text) => write!(f, "a limit was passed: {text}"),
            Self::Malformed(text) => write!(f, "the other side sent bad data: {text}"),
            Self::Transport(text) => write!(f, "the transport failed: {text}"),
            Self::Replaced => f.write_str("the same user connected again"),
        }
    }
}

impl std::error::Error for DisconnectReason {}

/// Broadcast on the server when a client has joined, and on that client when it learns so.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Connected {
    /// The client.
    pub client: ClientId,
    /// On the server, who the transport says this is: over UDP, the user id in its connect token.
    pub user_id: Option<u64>,
    /// On the server, the id that this user had until now, if they have
    /// [rejoined](crate::Config::rejoin_within). What that client owned is already this one's.
    pub previous: Option<ClientId>,
}

/// Broadcast on both sides when a connection ends, before anything is destroyed for it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Disconnected {
    /// The client. `None` on a client that was never let in.
    pub client: Option<ClientId>,
    /// Why.
    pub reason: DisconnectReason,
}

/// Broadcast on the server when a client that had joined is gone for good, just before what it owns
/// is destroyed. That is right after [`Disconnected`], or else when its time to
/// [rejoin](crate::Config::rejoin_within) runs out. There is none for a client whose user rejoins.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Departed {
    /// The client.
    pub client: ClientId,
    /// Who it was, as in [`Connected`].
    pub user_id: Option<u64>,
}

/// Emitted by an entity, on every side, when the tick in which its owner changed is sent or applied.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OwnerChanged {
    /// The owner until now.
    pub old: Option<ClientId>,
    /// The owner from now on.
    pub new: Option<ClientId>,
}

/// Why a [`request`](crate::NetScope::request) has no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RequestError {
    /// It did not run: the entity is gone, is hidden from this client, or is a predicted spawn that
    /// the server has yet to confirm.
    Gone,
    /// It did not run: only the entity's owner may send it, or it is not an `#[rpc(server)]`.
    NotAllowed,
    /// The connection ended, or the world was dropped. It may have run.
    Disconnected,
    /// Its arguments pass a limit of the [`Config`](crate::Config), and it did not run; or it ran,
    /// and its answer passes one. The side that has the value logs a warning.
    TooLarge,
    /// The method panicked, and the server's program went on.
    Panicked,
    /// It was not sent: the tick is being replayed, and its first run made the request.
    Replaying,
}

impl fmt::Display for RequestError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Gone => "the entity is gone, or out of view",
            Self::NotAllowed => "this side may not send the request",
            Self::Disconnected => "the connection ended before the answer came",
            Self::TooLarge => "the arguments or the answer pass a limit of the `Config`",
            Self::Panicked => "the method panicked on the server",
            Self::Replaying => "the tick is being replayed, and its first run made the request",
        })
    }
}

impl std::error::Error for RequestError {}
