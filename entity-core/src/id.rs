//! How entities are named.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::num::NonZeroU32;

use crate::{AnyEntity, Implements};

/// Set in the index of every entity that a client creates, so it never meets one of the server's.
pub(crate) const CLIENT_BIT: u32 = 1 << 31;

/// No index has this bit, so an [`Occupant`] can use it.
pub(crate) const DOOMED_BIT: u32 = 1 << 30;

/// The id of the entity in a cell, and whether that is doomed, in the room of the id alone.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Occupant(EntityId);

impl Occupant {
    #[inline]
    pub(crate) fn new(id: EntityId) -> Self {
        Self(id)
    }

    #[inline]
    pub(crate) fn id(self) -> EntityId {
        EntityId { index: self.0.index & !DOOMED_BIT, ..self.0 }
    }

    /// The id, unless the entity is doomed or gone.
    #[inline]
    pub(crate) fn living_id(self) -> Option<EntityId> {
        (self.0.index & DOOMED_BIT == 0).then_some(self.0)
    }

    #[inline]
    pub(crate) fn doom(&mut self) {
        self.0.index |= DOOMED_BIT;
    }
}

/// An entity's index and version. An index is used again; a pair of the two never is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntityId {
    index: u32,
    /// The version plus one, which leaves zero for `None`.
    generation: NonZeroU32,
}

impl EntityId {
    /// Names no entity, in any world.
    pub(crate) const NOBODY: Self = Self { index: u32::MAX, generation: NonZeroU32::MAX };

    /// The id with these parts, or `None` for the version `u32::MAX`, which is never given out.
    #[inline]
    pub fn new(index: u32, version: u32) -> Option<Self> {
        Some(Self { index, generation: NonZeroU32::new(version.wrapping_add(1))? })
    }

    /// Its place in the world's table. The server and a client never give out the same one.
    #[inline]
    pub fn index(self) -> u32 {
        self.index
    }

    /// How many entities had this index before.
    #[inline]
    pub fn version(self) -> u32 {
        self.generation.get() - 1
    }

    /// Whether a client created the entity: it is local there, or a predicted spawn.
    #[inline]
    pub fn made_by_client(self) -> bool {
        self.index & CLIENT_BIT != 0
    }

    #[inline]
    pub(crate) fn to_bits(self) -> u64 {
        u64::from(self.version()) << 32 | u64::from(self.index)
    }

    #[inline]
    pub(crate) fn from_bits(bits: u64) -> Option<Self> {
        Self::new(bits as u32, (bits >> 32) as u32)
    }
}

impl fmt::Debug for EntityId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Prints as `7v2`, for index 7 and version 2, and as `local 7v2` if a client created it.
impl fmt::Display for EntityId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            id if id.index == Self::NOBODY.index => f.write_str("nobody"),
            id if id.made_by_client() => {
                write!(f, "local {}v{}", id.index ^ CLIENT_BIT, id.version())
            }
            id => write!(f, "{}v{}", id.index, id.version()),
        }
    }
}

/// A reference to an entity: safe to keep for ever, and the same on a server and its clients.
///
/// `T` is a class, a part, or `dyn Trait` for an `#[entity]` trait; a plain `EntityRef` is any entity.
/// It is eight bytes, even inside an `Option`. Once the entity is gone it resolves to `None`, also
/// after another entity takes the index.
#[doc(alias = "EntitySharedReference")]
pub struct EntityRef<T: ?Sized = dyn AnyEntity> {
    id: EntityId,
    kind: PhantomData<fn(&T)>,
}

impl<T: ?Sized> EntityRef<T> {
    /// A reference to the entity `id`. It resolves to `None` unless that entity is a `T`.
    #[inline]
    pub fn from_id(id: EntityId) -> Self {
        Self { id, kind: PhantomData }
    }

    /// A reference that never resolves, as a spawn that does nothing gives.
    pub fn dangling() -> Self {
        Self::from_id(EntityId::NOBODY)
    }

    /// The entity's index and version.
    #[inline]
    pub fn id(self) -> EntityId {
        self.id
    }

    /// The same entity, with its class forgotten. [`Scope::cast`](crate::Scope::cast) goes back.
    #[inline]
    pub fn any(self) -> EntityRef {
        EntityRef::from_id(self.id)
    }

    /// The same entity, as a trait that its class implements or a part that it holds.
    #[inline]
    pub fn upcast<D: ?Sized>(self) -> EntityRef<D>
    where
        T: Implements<D>,
    {
        let () = T::IS_HELD;
        EntityRef::from_id(self.id)
    }
}

impl<T: ?Sized> Clone for EntityRef<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for EntityRef<T> {}

impl<T: ?Sized, U: ?Sized> PartialEq<EntityRef<U>> for EntityRef<T> {
    fn eq(&self, other: &EntityRef<U>) -> bool {
        self.id == other.id
    }
}

impl<T: ?Sized> Eq for EntityRef<T> {}

impl<T: ?Sized> PartialOrd for EntityRef<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T: ?Sized> Ord for EntityRef<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.id.cmp(&other.id)
    }
}

impl<T: ?Sized> Hash for EntityRef<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl<T: ?Sized> fmt::Debug for EntityRef<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "EntityRef({})", self.id)
    }
}
