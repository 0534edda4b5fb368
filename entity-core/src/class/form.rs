//! The two things that an `#[entity]` struct can be: a class, or a part of classes.

use super::Entity;
use super::by_cast;
use crate::EntityRef;
use crate::scope::Sealed;

/// A type and not just a constant, so that each form has an iterator of its own and a loop over a
/// class carries nothing of the other.
pub trait Form: 'static {
    /// Whether the struct is a part.
    const IS_PART: bool;

    /// [`Scope::iter`](crate::Scope::iter)
    fn iter<T: Entity, S: Sealed>(scope: &S) -> impl Iterator<Item = (EntityRef<T>, &T)>;

    /// [`Scope::iter_mut`](crate::Scope::iter_mut)
    fn iter_mut<T: Entity, S: Sealed>(
        scope: &mut S,
    ) -> impl Iterator<Item = (EntityRef<T>, &mut T)>;
}

/// `#[entity]`: it has a column of its own.
#[derive(Debug)]
pub enum ClassForm {}

/// `#[entity(part)]`: it is reached through the casts of the classes that hold it.
#[derive(Debug)]
pub enum PartForm {}

impl Form for ClassForm {
    const IS_PART: bool = false;

    fn iter<T: Entity, S: Sealed>(scope: &S) -> impl Iterator<Item = (EntityRef<T>, &T)> {
        scope.__iter_source::<T>().entities()
    }

    fn iter_mut<T: Entity, S: Sealed>(
        scope: &mut S,
    ) -> impl Iterator<Item = (EntityRef<T>, &mut T)> {
        scope.__iter_mut_source::<T>().entities()
    }
}

impl Form for PartForm {
    const IS_PART: bool = true;

    fn iter<T: Entity, S: Sealed>(scope: &S) -> impl Iterator<Item = (EntityRef<T>, &T)> {
        by_cast::iter(scope.__world())
    }

    fn iter_mut<T: Entity, S: Sealed>(
        scope: &mut S,
    ) -> impl Iterator<Item = (EntityRef<T>, &mut T)> {
        by_cast::iter_mut(scope.__world_mut())
    }
}

/// Whether `T` is marked `#[entity(part)]`.
#[inline(always)]
pub(crate) const fn is_part<T: Entity>() -> bool {
    T::Form::IS_PART
}
