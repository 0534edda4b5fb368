//! What a load tells of a save.

use std::fmt;
use std::time::Duration;

/// What a [`load`](crate::load) found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The [version](crate::Saves::version) of the game that wrote the save.
    pub version: u32,
    /// What was in the save and is not in the world.
    pub dropped: Vec<Dropped>,
}

/// Something in a save that the game has no place for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dropped {
    /// The entities of a class that is not registered, or not marked `save`. References to them are
    /// dead, and their children have no parent.
    #[non_exhaustive]
    Class {
        /// What the save calls it.
        name: String,
        /// How many there were.
        count: usize,
    },
    /// A field of a class, of a part, or of a struct within a value or a resource.
    #[non_exhaustive]
    Field {
        /// Such as `Wolf.body.mana`. Past a thousand different ones, the rest count under `..`.
        path: String,
        /// How many values it had.
        count: usize,
    },
    /// A resource that [`Saves`](crate::Saves) does not name.
    #[non_exhaustive]
    Resource {
        /// What the save calls it.
        name: String,
    },
    /// The time, because a server was past it already and its ticks only go forward. Timers have as
    /// long to go as they had.
    #[non_exhaustive]
    Clock {
        /// The time in the save.
        time: Duration,
    },
}

impl fmt::Display for Dropped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Class { name, count } => write!(
                f,
                "{count} of the class `{name}`, which this game does not save; if it is renamed, \
                 write `#[save(was = {name:?})]` on it"
            ),
            Self::Field { path, count } => {
                write!(f, "{count} of the field `{path}`, which this game does not save")
            }
            Self::Resource { name } => {
                write!(f, "the resource {name:?}, which this game does not save")
            }
            Self::Clock { time } => write!(f, "its time of {time:?}, which this server is past"),
        }
    }
}
