//! Which side tables mention an entity, so that most entities never search them.

/// Says that a side table may mention an entity. Only the module that owns that table sets it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Flag {
    /// It has had a child.
    Parent,
    /// It has a parent.
    Child,
    /// It has had a tag.
    Tagged,
    /// It has subscribed to an event.
    Subscriber,
    /// Its events have been subscribed to.
    EventSource,
    /// A family hook has been queued for it.
    OwedFamilyHook,
    /// This client steps it ahead of the server.
    Predicted,
    /// It began as a predicted spawn, and has both its first id and the server's.
    Confirmed,
}

/// A set of [`Flag`]s. All eight bits are in use, and a [`Slot`](super::Slot) has room for more.
#[derive(Clone, Copy, Debug)]
pub(super) struct Flags(u8);

impl Flags {
    pub(super) const NONE: Self = Self(0);

    #[inline]
    pub(super) fn contains(self, flag: Flag) -> bool {
        self.0 & (1 << flag as u8) != 0
    }

    #[inline]
    pub(super) fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline]
    pub(super) fn insert(&mut self, flag: Flag) {
        self.0 |= 1 << flag as u8;
    }

    #[inline]
    pub(super) fn remove(&mut self, flag: Flag) {
        self.0 &= !(1 << flag as u8);
    }
}
