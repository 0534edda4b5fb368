//! Why a save could not be written or read.

use std::error::Error;
use std::path::PathBuf;
use std::{fmt, io};

use super::envelope::FORMAT;

/// Why there is no save.
#[derive(Debug)]
#[non_exhaustive]
pub enum SaveError {
    /// The world is a client's, and so has only a view of the game.
    Client,
    /// The world is inside a step, or owes hooks after a panic.
    Busy,
    /// Two classes have one name in files.
    #[non_exhaustive]
    Ambiguous {
        /// Which, and what to do.
        reason: String,
    },
    /// A value refused to be written, or is nested too deeply.
    #[non_exhaustive]
    Value {
        /// The field or the resource, such as `Wolf.body.position`.
        path: String,
        /// What is wrong with it.
        reason: String,
    },
    /// The save would be past a limit.
    #[non_exhaustive]
    TooLarge {
        /// Which.
        reason: String,
    },
    /// The file could not be written. Any old one is still there.
    #[non_exhaustive]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
}

impl fmt::Display for SaveError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Client => f.write_str("a client has only a view of the game: save on the server"),
            Self::Busy => f.write_str(
                "the world is inside a step, or owes hooks after a panic: save after the next step",
            ),
            Self::Ambiguous { reason } => f.write_str(reason),
            Self::Value { path, reason } => write!(f, "`{path}` cannot be saved: {reason}"),
            Self::TooLarge { reason } => write!(f, "the world is too large to save: {reason}"),
            Self::Io { path, source } => write!(f, "cannot write {}: {source}", path.display()),
        }
    }
}

impl Error for SaveError {}

/// Why a save was not loaded. The world is as it was.
#[derive(Debug)]
#[non_exhaustive]
pub enum LoadError {
    /// It is not a save at all.
    Foreign,
    /// It is the save of a game with another [name](crate::Saves::game).
    #[non_exhaustive]
    OtherGame {
        /// That name.
        game: String,
    },
    /// It ends early.
    #[non_exhaustive]
    Cut {
        /// How many bytes there are.
        length: usize,
    },
    /// It has changed since it was written.
    #[non_exhaustive]
    Damaged {
        /// How that shows.
        reason: String,
    },
    /// A later release of this library wrote it, in a format that this one does not know.
    #[non_exhaustive]
    NewerFormat {
        /// The version of that format.
        version: u32,
    },
    /// A later [version](crate::Saves::version) of the game wrote it.
    #[non_exhaustive]
    NewerGame {
        /// That version.
        version: u32,
        /// This game's.
        current: u32,
    },
    /// It is past a limit of the format, or has more entities than the world has room for.
    #[non_exhaustive]
    TooLarge {
        /// Which.
        reason: String,
    },
    /// It is whole, but something in it does not fit what the game has there now.
    #[non_exhaustive]
    Mismatch {
        /// The class, field or resource, such as `Wolf.body.position`.
        path: String,
        /// What is wrong with it.
        reason: String,
    },
    /// Two classes have one name in files.
    #[non_exhaustive]
    Ambiguous {
        /// Which, and what to do.
        reason: String,
    },
    /// The world is a client's.
    Client,
    /// The world is a server's that has clients, or waits for users to come back.
    HasClients,
    /// The world is inside a step.
    Busy,
    /// The file could not be read.
    #[non_exhaustive]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
}

impl LoadError {
    pub(super) fn damaged(reason: impl fmt::Display) -> Self {
        Self::Damaged { reason: reason.to_string() }
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Foreign => f.write_str("this is not a save: it does not begin as one does"),
            Self::OtherGame { game } => write!(f, "this is a save of another game, {game:?}"),
            Self::Cut { length } => {
                write!(f, "the save is cut short after {length} bytes: use another copy of it")
            }
            Self::Damaged { reason } => {
                write!(f, "the save is damaged, as {reason}: use another copy of it")
            }
            Self::NewerFormat { version } => write!(
                f,
                "the save is in format {version}, and this build reads up to {FORMAT}: update the game"
            ),
            Self::NewerGame { version, current } => write!(
                f,
                "the save is from version {version} of the game, and this is {current}: update the game"
            ),
            Self::TooLarge { reason } => write!(f, "the save is too large: {reason}"),
            Self::Mismatch { path, reason } => {
                write!(f, "`{path}` in the save does not fit this game: {reason}")
            }
            Self::Ambiguous { reason } => f.write_str(reason),
            Self::Client => f.write_str("a client follows its server: load the save there"),
            Self::HasClients => f.write_str(
                "the server has clients, or waits for users to come back: load before any join, \
                 or disconnect them all first",
            ),
            Self::Busy => f.write_str("the world is inside a step: load between steps"),
            Self::Io { path, source } => write!(f, "cannot read {}: {source}", path.display()),
        }
    }
}

impl Error for LoadError {}
