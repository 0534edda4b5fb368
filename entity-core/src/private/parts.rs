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
pub const fn is_marked_as_part<P: Part>() -> bool {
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
/// true and it is implemented for any part, since no bound can search a tree; `upcast` then does,
/// when it is built:
///
/// ```compile_fail,E0080
/// use entity_core::prelude::*;
///
/// #[entity(part)]
/// struct Legs;
/// #[entity(part)]
/// struct Wings;
/// #[entity(part)]
/// struct Body(#[part] Legs);
/// #[entity]
/// struct Wolf(#[part] Body);
///
/// let mut world = World::builder().register::<Wolf>().build().unwrap();
/// let _: EntityRef<Wings> = world.spawn::<Wolf>(|_| ()).upcast();
/// ```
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
