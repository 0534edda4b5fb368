//! The way from an entity to one of its parts, as a type, so that following it costs nothing.

use std::marker::PhantomData;

use crate::{Ctx, Entity};

/// Leads from an entity to the `T` in it, which is a part at any depth or the whole entity.
pub trait Lens<T>: Copy + Send + Sync + 'static {
    /// The entity's class.
    type Class: Entity;

    /// The `T` in `entity`.
    fn get(self, entity: &Self::Class) -> &T;

    /// [`get`](Self::get), for writing.
    fn get_mut(self, entity: &mut Self::Class) -> &mut T;

    /// Runs a hook of the `T` in `entity`.
    #[inline(always)]
    fn run(
        self,
        entity: &mut Self::Class,
        ctx: &mut Ctx<'_, Self::Class>,
        hook: impl FnOnce(&mut T, &mut Ctx<'_, T>),
    ) {
        hook(self.get_mut(entity), &mut ctx.seen_as());
    }
}

/// Leads to the entity itself.
pub(super) struct Whole<T>(pub(super) PhantomData<fn() -> T>);

impl<T> Clone for Whole<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Whole<T> {}

impl<T: Entity> Lens<T> for Whole<T> {
    type Class = T;

    #[inline(always)]
    fn get(self, entity: &T) -> &T {
        entity
    }

    #[inline(always)]
    fn get_mut(self, entity: &mut T) -> &mut T {
        entity
    }

    /// The `Ctx` stays as it is, since it may know its neighbors' type.
    #[inline(always)]
    fn run(self, entity: &mut T, ctx: &mut Ctx<'_, T>, hook: impl FnOnce(&mut T, &mut Ctx<'_, T>)) {
        hook(entity, ctx);
    }
}

/// A struct with a `#[part]` field of type `P`.
///
/// Closures would do as well, but their types name the lens that they were made under, so a
/// lens's name would triple in length with each level.
pub trait Holds<P>: 'static {
    /// The field.
    fn part(&self) -> &P;

    /// [`part`](Self::part), for writing.
    fn part_mut(&mut self) -> &mut P;
}

/// Leads to a part of the `Holder` that `outer` leads to.
pub(super) struct Field<Holder, Outer> {
    pub(super) outer: Outer,
    pub(super) holder: PhantomData<fn() -> Holder>,
}

impl<Holder, Outer: Copy> Clone for Field<Holder, Outer> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Holder, Outer: Copy> Copy for Field<Holder, Outer> {}

impl<P, Holder: Holds<P>, Outer: Lens<Holder>> Lens<P> for Field<Holder, Outer> {
    type Class = Outer::Class;

    #[inline(always)]
    fn get(self, entity: &Self::Class) -> &P {
        self.outer.get(entity).part()
    }

    #[inline(always)]
    fn get_mut(self, entity: &mut Self::Class) -> &mut P {
        self.outer.get_mut(entity).part_mut()
    }
}
