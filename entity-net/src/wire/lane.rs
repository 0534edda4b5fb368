//! The two ordered streams that a connection has in each direction.

use std::ops::{Index, IndexMut};

/// Names a stream. They are apart so that a large value holds up no event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lane {
    /// Carries [`Message`](super::Message)s.
    Events,
    /// Carries [`LargeMessage`](super::LargeMessage)s. A client sends none.
    Large,
}

impl Lane {
    pub(crate) const BOTH: [Self; 2] = [Self::Events, Self::Large];
}

/// One `T` for each stream.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Lanes<T> {
    pub(crate) events: T,
    pub(crate) large: T,
}

impl<T> Lanes<T> {
    pub(crate) fn map<U>(&self, convert: impl Fn(&T) -> U) -> Lanes<U> {
        Lanes { events: convert(&self.events), large: convert(&self.large) }
    }
}

impl Lanes<u64> {
    /// Whether both offsets are at those of `ends`, or past them.
    pub(crate) fn reach(self, ends: Self) -> bool {
        self.events >= ends.events && self.large >= ends.large
    }
}

impl<T> Index<Lane> for Lanes<T> {
    type Output = T;

    fn index(&self, lane: Lane) -> &T {
        match lane {
            Lane::Events => &self.events,
            Lane::Large => &self.large,
        }
    }
}

impl<T> IndexMut<Lane> for Lanes<T> {
    fn index_mut(&mut self, lane: Lane) -> &mut T {
        match lane {
            Lane::Events => &mut self.events,
            Lane::Large => &mut self.large,
        }
    }
}
