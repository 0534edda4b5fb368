//! Lets generated code ask whether a type has a trait, and go on either way.

use std::marker::PhantomData;

use super::{Class, Definition, Lens, OneEntityImplPerClass, Part, Supertraits};
use crate::{Entity, Kind};

/// Asks about `T`. An inherent item answers if its bounds hold, and otherwise [`Fallback`] does.
#[derive(Debug)]
pub struct Probe<T: ?Sized>(PhantomData<T>);

impl<T: Entity> Probe<T> {
    /// Whether `T` is an entity class.
    pub const IS_CLASS: bool = true;
}

impl<T: Part> Probe<T> {
    /// Whether `T` is a part.
    pub const IS_PART: bool = true;
    /// Whether it has synced fields, RPCs or a part that is marked `save`, at any depth.
    pub const PART_HAS_STATE: bool = T::REPLICATES || T::HOLDS_SAVED;
}

impl<S: Kind + ?Sized> Probe<S> {
    /// Makes a class that is a `D` an `S` too.
    pub fn add_supertrait<D: ?Sized + 'static>(
        of: &mut Supertraits<'_, D>,
        by_ref: fn(&D) -> &S,
        by_mut: fn(&mut D) -> &mut S,
    ) {
        of.add(by_ref, by_mut);
    }
}

/// The answer of a [`Probe`] for a supertrait that is not an `#[entity]` trait.
pub trait PlainSupertrait<S: ?Sized> {
    /// Adds nothing.
    fn add_supertrait<D: ?Sized>(
        _: &mut Supertraits<'_, D>,
        _: fn(&D) -> &S,
        _: fn(&mut D) -> &mut S,
    ) {
    }
}

impl<S: ?Sized> PlainSupertrait<S> for Probe<S> {}

impl<T: Entity + Clone> Probe<T> {
    /// Lets a world with a `T` be forked.
    pub fn define_clone(class: &mut Definition<'_, T, impl Lens<T>>) {
        class.cloneable();
    }
}

impl<T: Send> Probe<T> {
    /// Whether `T` is `Send`.
    pub const IS_SEND: bool = true;
}

impl<T: OneEntityImplPerClass> Probe<T> {
    /// The hooks that `T` declares by name.
    pub const NAMED_HOOKS: &'static [&'static str] = T::NAMED;
    /// Whether `T` has any RPC.
    pub const HAS_RPCS: bool = !T::RPCS.is_empty();

    /// Registers the hooks of `T`.
    pub fn define_hooks(class: &mut Definition<'_, T, impl Lens<T>>) {
        T::define(class);
    }
}

/// The answers of a [`Probe`] for a type that is no class, or has no `#[entity] impl`.
pub trait Fallback {
    /// It is not.
    const IS_CLASS: bool = false;
    /// It is not.
    const IS_PART: bool = false;
    /// It is no part.
    const PART_HAS_STATE: bool = false;
    /// It has not.
    const HAS_RPCS: bool = false;
    /// None.
    const NAMED_HOOKS: &'static [&'static str] = &[];

    /// It is not `Clone`.
    fn define_clone<T, L>(_: &mut Definition<'_, T, L>) {}

    /// Registers nothing.
    fn define_hooks<T, L>(_: &mut Definition<'_, T, L>) {}
}

impl<T: ?Sized> Fallback for Probe<T> {}

/// The answer of a [`Probe`] for a class that is not `Send`: the error of the field at fault.
pub trait BlameField {
    /// A constant that does not compile.
    const IS_SEND: bool;
}

impl<T: Class> BlameField for Probe<T> {
    const IS_SEND: bool = T::FIELDS_ARE_SEND;
}
