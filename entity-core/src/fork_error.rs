//! What stands in the way of a fork, each with its fix.

use std::error::Error;
use std::fmt;

/// Why a world could not be [forked](crate::World::fork).
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum ForkError {
    /// It is a server's or a client's.
    Networked,
    /// It is being stepped, or still owes hooks after a panic.
    Busy,
    /// An entity is alive whose class is not `Clone`.
    #[non_exhaustive]
    Class {
        /// The class.
        class: &'static str,
    },
    /// It has a resource that [`clone_on_fork`](crate::WorldBuilder::clone_on_fork) did not name.
    #[non_exhaustive]
    Resource {
        /// Its type.
        resource: String,
    },
    /// A closure that captures values was given to `subscribe` or `subscribe_all`.
    #[non_exhaustive]
    Handler {
        /// The subscriber's class.
        class: &'static str,
        /// The type of event.
        event: String,
    },
    /// It has a system from [`add_system`](crate::extend::add_system).
    #[non_exhaustive]
    System {
        /// Its name.
        system: &'static str,
    },
}

impl fmt::Display for ForkError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Networked => f.write_str(
                "a server's or a client's world cannot be forked, since its connections cannot: \
                 fork one that was made by `WorldBuilder::build`",
            ),
            Self::Busy => f.write_str(
                "the world is in a step, or still owes hooks after a panic: fork it between steps, \
                 and after a panic step it first",
            ),
            Self::Class { class } => write!(
                f,
                "the world cannot be forked while a `{class}` is alive: add `#[derive(Clone)]` to \
                 `{class}`"
            ),
            Self::Resource { resource } => write!(
                f,
                "the world cannot be forked with its resource `{resource}`: make that `Clone` and \
                 add `.clone_on_fork::<{resource}>()` to the builder, or take it out first"
            ),
            Self::Handler { class, event } => write!(
                f,
                "the world cannot be forked, because a `{class}` handles `{event}` with a closure \
                 that captures values: use `#[on_event]`, `subscribe_forkable` or \
                 `subscribe_all_forkable`"
            ),
            Self::System { system } => write!(
                f,
                "the world cannot be forked with its system `{system}`: add that with \
                 `extend::set_system`, which can clone it"
            ),
        }
    }
}

impl Error for ForkError {}

/// The same as `Display`, so that `unwrap`, and `?` in `main`, show the fix.
impl fmt::Debug for ForkError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A type's name without the modules of it and of its arguments, as a user would write it.
pub(crate) fn without_modules(type_name: &str) -> String {
    let is_in_path = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | ':');
    let paths = type_name.split_inclusive(|letter| !is_in_path(letter));
    paths.map(|path| path.rsplit("::").next().unwrap_or(path)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn modules_are_left_out_at_every_depth() {
        let name = "alloc::vec::Vec<(u8, game::level::Map<[core::time::Duration; 2]>)>";
        assert_eq!(without_modules(name), "Vec<(u8, Map<[Duration; 2]>)>");
    }
}
