//! Counts a class's groups while it is compiled, since some of them may be in its parts.

use super::{Class, lists};

/// The different names of `#[sync(group)]`s in a struct and its parts, up to one too many.
#[derive(Clone, Copy, Debug)]
pub struct Groups {
    names: [&'static str; Self::ROOM],
    len: usize,
}

impl Groups {
    /// A class's groups must fit in one word, with a bit to spare, so this many are too many.
    const ROOM: usize = u32::BITS as usize;

    /// No groups.
    pub const NONE: Self = Self { names: [""; Self::ROOM], len: 0 };

    /// These, and `names`.
    pub const fn with(mut self, mut names: &[&'static str]) -> Self {
        while let [name, rest @ ..] = names {
            if self.len < Self::ROOM && !lists(&self.names, name) {
                self.names[self.len] = name;
                self.len += 1;
            }
            names = rest;
        }
        self
    }

    /// These, and those of the part `P`.
    pub const fn with_those_of<P: Class>(self) -> Self {
        self.with(P::GROUPS.names.split_at(P::GROUPS.len).0)
    }

    /// How many there are.
    pub const fn count(&self) -> usize {
        self.len
    }
}
