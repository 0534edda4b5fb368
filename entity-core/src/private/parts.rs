//! What the compiler must know of a class's parts, which its own expansion cannot see into.

use super::{Class, Holds, Reader, Writer, lists};
use crate::{Entity, Identity};

/// A struct marked `#[entity(part)]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a part",
    label = "`#[part]` needs a struct that is marked `#[entity(part)]`",
    note = "hold a part directly, and not in an `Option`, a `Box` or a collection",
    note = "to refer to another entity, hold an `EntityRef<T>` and remove `#[part]`"
)]
pub trait Part: Class {}

/// A field with `#[part]`.
pub const fn is_part<P: Part>() -> bool {
    true
}

/// The first value of a `#[part]` field without `#[init]`.
#[inline]
pub fn construct_part<P: Entity>(identity: Identity) -> P {
    P::construct(identity)
}

/// Writes a part's synced fields among those of its class.
#[inline(always)]
pub fn write_part<P: Entity>(part: &P, writer: &mut Writer<'_>) {
    P::write_fields(part, writer);
}

/// Reads what [`write_part`] wrote.
#[inline(always)]
pub fn read_part<P: Entity>(part: &mut P, reader: &mut Reader<'_>) -> Option<()> {
    P::read_fields(part, reader)
}

/// Implemented for each part that a class holds itself. If those hold parts too, `IS_NESTED` is
/// true and it is implemented for any part, since no bound can search a tree; `upcast` then does.
pub trait MayHold<P, const IS_NESTED: bool> {}

impl<T: Holds<P>, P> MayHold<P, false> for T {}

impl<T, P> MayHold<P, true> for T {}

/// A struct and its parts, at every depth.
#[derive(Debug)]
pub struct PartTree {
    /// Its name and where it is declared, since a constant cannot compare `TypeId`s.
    pub key: &'static str,
    /// Those that it holds itself.
    pub parts: &'static [&'static PartTree],
}

impl PartTree {
    /// Whether this is `part`, or holds it at any depth.
    pub const fn has(&self, part: &Self) -> bool {
        let (mut found, mut parts) = (lists(&[self.key], part.key), self.parts);
        while let [first, rest @ ..] = parts {
            (found, parts) = (found || first.has(part), rest);
        }
        found
    }

    /// Whether any part is in both trees.
    pub const fn overlaps(&self, other: &Self) -> bool {
        let (mut found, mut parts) = (other.has(self), self.parts);
        while let [first, rest @ ..] = parts {
            (found, parts) = (found || first.overlaps(other), rest);
        }
        found
    }
}

/// The different names of `#[sync(group)]`s in a struct and its parts, up to one too many.
#[derive(Clone, Copy, Debug)]
pub struct Groups {
    names: [&'static str; Self::MOST + 1],
    len: usize,
}

impl Groups {
    const MOST: usize = 31;

    /// No groups.
    pub const NONE: Self = Self { names: [""; Self::MOST + 1], len: 0 };

    /// These, and `names`.
    pub const fn with(mut self, mut names: &[&'static str]) -> Self {
        while let [name, rest @ ..] = names {
            if self.fit() && !lists(&self.names, name) {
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

    /// Whether one class can have them all.
    pub const fn fit(&self) -> bool {
        self.len <= Self::MOST
    }
}
