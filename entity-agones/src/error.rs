//! What can go wrong.

use std::{fmt, io};

/// Why a server cannot start, or could not say that it has ended.
#[non_exhaustive]
pub enum AgonesError {
    /// `AGONES_SDK_HTTP_PORT` is set, but is no port.
    #[non_exhaustive]
    BadVariable {
        /// What it holds.
        value: String,
    },
    /// The system would not start a thread, or watch for a signal.
    #[non_exhaustive]
    System {
        /// What it said.
        source: io::Error,
    },
    /// The sidecar did not answer in time, or not as it should.
    #[non_exhaustive]
    Sidecar {
        /// What went wrong last.
        reason: String,
    },
    /// The `GameServer` has no port of this name.
    #[non_exhaustive]
    UnknownPort {
        /// The name.
        name: String,
        /// Those that it has.
        known: Vec<String>,
    },
    /// The process was told to stop while it waited.
    Stopped,
}

impl fmt::Display for AgonesError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BadVariable { value } => write!(
                f,
                "AGONES_SDK_HTTP_PORT is {value:?}: set it to the sidecar's port, such as 9358, or \
                 unset it to run without Agones"
            ),
            Self::System { source } => write!(f, "no thread or signal can be set up: {source}"),
            Self::Sidecar { reason } => write!(
                f,
                "the Agones sidecar does not help ({reason}): check that it runs, or unset \
                 AGONES_SDK_HTTP_PORT to run without it"
            ),
            Self::UnknownPort { name, known } => write!(
                f,
                "the GameServer has no port named {name:?}: use one of {known:?}, or add it to the \
                 Fleet's `ports`"
            ),
            Self::Stopped => f.write_str("the server was told to stop before it had started"),
        }
    }
}

impl std::error::Error for AgonesError {}

/// The same as `Display`, so that `unwrap`, and `?` in `main`, show the fix.
impl fmt::Debug for AgonesError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
