//! Which state of the server's world some values are from, and what must be read before them.

use super::Decoded;
use super::bits::{BitReader, BitWriter};

/// A state of the server's world: the end of a tick, or a later change made with no tick run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version {
    pub(crate) tick: u64,
    /// How often the tick has been amended, in a pause or before a goodbye.
    pub(crate) amendment: u64,
}

impl Version {
    /// The tick as it ended. The chunks in packets are always of such a version.
    pub(crate) fn of_tick(tick: u64) -> Self {
        Self { tick, amendment: 0 }
    }

    /// The tick with every amendment that it may get.
    pub(crate) fn end_of(tick: u64) -> Self {
        Self { tick, amendment: u64::MAX }
    }

    pub(super) fn write(self, out: &mut BitWriter) {
        out.count(self.tick);
        out.count(self.amendment);
    }

    pub(super) fn read(input: &mut BitReader<'_>) -> Decoded<Self> {
        Ok(Self { tick: input.count()?, amendment: input.count()? })
    }
}

/// A number of messages of each stream: those that a client has read, or those that it needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct MessageCounts {
    pub(crate) events: u64,
    pub(crate) large: u64,
}

impl MessageCounts {
    /// What is needed for both.
    #[inline]
    pub(crate) fn and(self, other: Self) -> Self {
        Self { events: self.events.max(other.events), large: self.large.max(other.large) }
    }

    /// What is still needed by a client that has `read` so many.
    #[inline]
    pub(crate) fn beyond(self, read: Self) -> Self {
        Self {
            events: if self.events > read.events { self.events } else { 0 },
            large: if self.large > read.large { self.large } else { 0 },
        }
    }

    #[inline]
    pub(crate) fn is_met_by(self, read: Self) -> bool {
        self.events <= read.events && self.large <= read.large
    }
}
