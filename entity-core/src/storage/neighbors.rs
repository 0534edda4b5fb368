//! The cells that a step loop has taken out of a column, as the running hook reaches them.

use std::any::Any;

use super::column::AnyCell;
use crate::{ClassId, Entity};

/// The cells on either side of the running entity. That entity is the hook's `&mut self`, and its
/// `Ctx` holds these, so the hook reaches all of its class with no run-time borrow check.
pub(super) struct Neighbors<'a, T> {
    pub(super) class: ClassId,
    pub(super) before: &'a mut [Option<T>],
    pub(super) after: &'a mut [Option<T>],
}

/// [`Neighbors`], seen without their class. Cells keep the indices that they have in the column.
pub trait AnyNeighbors {
    fn class(&self) -> ClassId;
    fn cell(&self, cell: u32) -> Option<&dyn AnyCell>;
    fn cell_mut(&mut self, cell: u32) -> Option<&mut dyn AnyCell>;
    /// One item for each cell, and `None` for the running entity's.
    fn cells_mut(&mut self) -> Box<dyn Iterator<Item = Option<&mut dyn AnyCell>> + '_>;
}

/// [`Neighbors`] as two slices, which a loop can walk with no call for each cell. It is a trait
/// because a `Ctx<T>` must name it also where `T` is a `dyn Trait`.
pub trait TypedNeighbors<T: ?Sized>: AnyNeighbors {
    /// The cells before the running entity, and those after it.
    fn halves(&self) -> [&[Option<T>]; 2]
    where
        T: Sized;
    fn halves_mut(&mut self) -> [&mut [Option<T>]; 2]
    where
        T: Sized;
}

impl<T: Entity> AnyNeighbors for Neighbors<'_, T> {
    fn class(&self) -> ClassId {
        self.class
    }

    fn cell(&self, cell: u32) -> Option<&dyn AnyCell> {
        Some(match (cell as usize).checked_sub(self.before.len() + 1) {
            Some(later) => self.after.get(later)?,
            None => self.before.get(cell as usize)?,
        })
    }

    fn cell_mut(&mut self, cell: u32) -> Option<&mut dyn AnyCell> {
        Some(match (cell as usize).checked_sub(self.before.len() + 1) {
            Some(later) => self.after.get_mut(later)?,
            None => self.before.get_mut(cell as usize)?,
        })
    }

    fn cells_mut(&mut self) -> Box<dyn Iterator<Item = Option<&mut dyn AnyCell>> + '_> {
        let before = self.before.iter_mut().map(|cell| Some(cell as &mut dyn AnyCell));
        let after = self.after.iter_mut().map(|cell| Some(cell as &mut dyn AnyCell));
        Box::new(before.chain([None]).chain(after))
    }
}

impl<T: Entity> TypedNeighbors<T> for Neighbors<'_, T> {
    fn halves(&self) -> [&[Option<T>]; 2] {
        [self.before, self.after]
    }

    fn halves_mut(&mut self) -> [&mut [Option<T>]; 2] {
        [self.before, self.after]
    }
}

/// Proof that `T` and `U` are one type, which turns neighbors of the one into those of the other.
///
/// A hook of `T` that iterates over `U` needs this. Equal `TypeId`s tell the compiler nothing, and
/// `Any` cannot downcast borrowed data. But it can downcast this proof, which borrows nothing.
pub(crate) struct SameType<T: ?Sized, U: ?Sized> {
    cast_ref: for<'a, 'b> fn(&'a (dyn TypedNeighbors<T> + 'b)) -> &'a (dyn TypedNeighbors<U> + 'b),
    cast_mut: for<'a, 'b> fn(
        &'a mut (dyn TypedNeighbors<T> + 'b),
    ) -> &'a mut (dyn TypedNeighbors<U> + 'b),
}

impl<T: ?Sized + 'static, U: 'static> SameType<T, U> {
    /// `None` if the types differ.
    #[inline]
    pub(crate) fn prove() -> Option<Self> {
        let trivial = SameType::<T, T> { cast_ref: |same| same, cast_mut: |same| same };
        let proof: &Self = (&trivial as &dyn Any).downcast_ref()?;
        Some(Self { cast_ref: proof.cast_ref, cast_mut: proof.cast_mut })
    }

    #[inline]
    pub(crate) fn halves(self, neighbors: &dyn TypedNeighbors<T>) -> [&[Option<U>]; 2] {
        (self.cast_ref)(neighbors).halves()
    }

    #[inline]
    pub(crate) fn halves_mut(self, neighbors: &mut dyn TypedNeighbors<T>) -> [&mut [Option<U>]; 2] {
        (self.cast_mut)(neighbors).halves_mut()
    }
}
