//! Bounds that word a missing trait as the mistake that the user made.
//!
//! A check is a `const fn` that does nothing: what matters is whether a call of it compiles.

use super::{Definition, Lens};
use crate::{Controlled, Entity, EntityRef, Identity, Kind, SyncValue, Timer};

/// `T`, once `CHECK` has been evaluated. If that fails, the compiler has given its error, and it
/// says no more about any code that uses this alias.
pub type Checked<T, const CHECK: bool> = <T as After<CHECK>>::Type;

/// Stands for a type that is at fault. `ERROR` does not compile, so this passes for any type.
pub type Refused<const ERROR: bool> = Checked<(), ERROR>;

/// Gives back its items. If the path to it is wrong, they raise no errors of their own.
#[doc(hidden)]
#[macro_export]
macro_rules! __if_found {
    ($($items:tt)*) => { $($items)* };
}

/// Gives back the first block's contents with the feature `serde`, and the second's without.
#[cfg(feature = "serde")]
#[doc(hidden)]
#[macro_export]
macro_rules! __if_serde {
    ({ $($with:tt)* } else { $($without:tt)* }) => { $($with)* };
}

/// Gives back the first block's contents with the feature `serde`, and the second's without.
#[cfg(not(feature = "serde"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __if_serde {
    ({ $($with:tt)* } else { $($without:tt)* }) => { $($without)* };
}

/// See [`Checked`].
pub trait After<const CHECK: bool> {
    /// `Self`
    type Type: ?Sized;
}

impl<T: ?Sized, const CHECK: bool> After<CHECK> for T {
    type Type = T;
}

/// A synced field, or an RPC's argument or answer.
pub const fn syncs<T: SyncValue>() -> bool {
    true
}

/// The type of an `#[entity] impl`.
pub const fn is_class<T: Entity>() -> bool {
    true
}

/// A trait in `implements(..)`.
pub const fn is_kind<D: Kind + ?Sized>() -> bool {
    true
}

/// A field of an entity.
pub const fn is_send<T: Sendable>() -> bool {
    true
}

/// A field with `#[sync(as = U)]`.
pub const fn converts<T: SyncsAs<U>, U>() -> bool {
    true
}

/// A field with `#[rollback]`.
pub const fn rolls_back<T: Restorable>() -> bool {
    true
}

/// A field with `#[sync(press)]`.
pub const fn is_button<T: Button>() -> bool {
    true
}

/// Whether `quantize` has anything to act on.
pub const fn quantizes<T: SyncValue>() -> bool {
    T::SYNC_QUANTIZES
}

/// Whether `interpolate` has anything to act on.
pub const fn blends<T: SyncValue>() -> bool {
    T::SYNC_SHAPE.blends()
}

/// Whether `quantize = step` makes sense.
pub const fn is_step(step: f64) -> bool {
    step > 0.0 && step.is_finite()
}

/// Whether `names` holds `name`.
pub const fn lists(mut names: &[&str], name: &str) -> bool {
    while let [first, rest @ ..] = names {
        if equal(first.as_bytes(), name.as_bytes()) {
            return true;
        }
        names = rest;
    }
    false
}

const fn equal(mut a: &[u8], mut b: &[u8]) -> bool {
    while let ([x, a_rest @ ..], [y, b_rest @ ..]) = (a, b)
        && *x == *y
    {
        (a, b) = (a_rest, b_rest);
    }
    a.is_empty() && b.is_empty()
}

/// The first value of a field without `#[init]`.
#[inline]
pub fn default<T: HasDefault>() -> T {
    T::first_value()
}

/// The value of a field with `#[sync(skip)]`, in a value that is read.
#[inline]
pub fn skipped<T: Skippable>() -> T {
    T::stand_in()
}

/// The `f` of `#[init(with = f)]`. It takes an `A`, which is checked in a step of its own.
#[derive(Debug)]
pub struct Constructor<F, A, T> {
    function: F,
    call: fn(F, A) -> T,
}

impl<F, A, T> Constructor<F, A, T> {
    /// Learns what `function` takes.
    #[inline]
    pub fn new(function: F) -> Self
    where
        F: FnOnce(A) -> T,
    {
        Self { function, call: |function, argument| function(argument) }
    }

    /// The first value of the field.
    #[inline]
    pub fn call(self, identity: Identity) -> T
    where
        A: IsIdentity,
    {
        (self.call)(self.function, A::from_identity(identity))
    }
}

/// The first value of a field with `#[init(with = |identity| ..)]`.
#[inline]
pub fn call<T>(closure: impl FnOnce(Identity) -> T, identity: Identity) -> T {
    closure(identity)
}

/// Stands for code that could not be generated, beside the error that says why. Should the
/// compiler ever accept syntax that the macro cannot read, this stops the build in its place.
pub fn refused<T>() -> T {
    const { panic!("`#[entity]` cannot read some of the syntax of its item") }
}

/// `input = I`, which takes `I` from the `Controlled` impl so that only that one can be at fault.
pub fn define_input<T: Controlled>(class: &mut Definition<'_, T, impl Lens<T>>) {
    class.input::<T::Input>();
}

/// The field that `#[on_timer]` names.
pub const fn timer<T: IsTimer>(_: &T) {}

/// `Timer`
#[diagnostic::on_unimplemented(
    message = "`#[on_timer]` needs a `Timer`, and this field is `{Self}`",
    label = "make this field an `entity_core::Timer`",
    note = "a `Timer` can be stopped, so it needs no `Option`; one inside another value has no \
            hook, so ask it `is_running` in `on_update`"
)]
pub trait IsTimer {}

#[diagnostic::do_not_recommend]
impl IsTimer for Timer {}

/// The field that `#[on_ride]` names.
pub const fn vehicle<T: NamesVehicle>(_: &T) {}

/// `Option<EntityRef<V>>`
#[diagnostic::on_unimplemented(
    message = "`#[on_ride]` needs an `Option<EntityRef<Vehicle>>`, and this field is `{Self}`",
    label = "make this field an `Option<EntityRef<..>>`, which is `None` while on foot"
)]
pub trait NamesVehicle {}

#[diagnostic::do_not_recommend]
impl<V: ?Sized> NamesVehicle for Option<EntityRef<V>> {}

/// `Send`
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not `Send`, and an entity must be, so that its world can change threads",
    label = "this is, or holds, something that is bound to its thread",
    note = "to refer to another entity use `EntityRef<T>`; to share data use `Arc` in place of `Rc`",
    note = "wrap a view that must stay on its thread in `SendWrapper`, from the `send_wrapper` crate"
)]
pub trait Sendable {}

#[diagnostic::do_not_recommend]
impl<T: Send + ?Sized> Sendable for T {}

/// `Default`
#[diagnostic::on_unimplemented(
    message = "this field has no first value: `{Self}` has no `Default`, and there is no `#[init]`",
    label = "give this field `#[init(value)]`",
    note = "if the value needs the world, as a view or an `EntityRef` does, make the field an \
            `Option` and fill it in `on_constructed` or where the entity is spawned"
)]
pub trait HasDefault {
    /// `Default::default()`
    fn first_value() -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Default> HasDefault for T {
    #[inline]
    fn first_value() -> Self {
        Self::default()
    }
}

/// `Default`
#[diagnostic::on_unimplemented(
    message = "this field cannot be skipped, since `{Self}` has no `Default`",
    label = "a client needs a value to put here",
    note = "implement `Default` for the type, make the field an `Option`, or remove `skip`"
)]
pub trait Skippable {
    /// `Default::default()`
    fn stand_in() -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Default> Skippable for T {
    #[inline]
    fn stand_in() -> Self {
        Self::default()
    }
}

/// `Identity`
#[diagnostic::on_unimplemented(
    message = "`#[init(with = ..)]` hands its function an `Identity`, not `{Self}`",
    label = "this must be a `fn(Identity) -> FieldType`",
    note = "a constructor cannot see the world or the other fields; look things up and create \
            views in `on_constructed`"
)]
pub trait IsIdentity {
    /// `identity` itself.
    fn from_identity(identity: Identity) -> Self;
}

#[diagnostic::do_not_recommend]
impl IsIdentity for Identity {
    #[inline]
    fn from_identity(identity: Identity) -> Self {
        identity
    }
}

/// `Clone`, and `Into` both ways.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be synced as `{U}`",
    label = "this type does not convert to `{U}` and back",
    note = "`as` needs `{Self}: Clone`, `{U}: From<{Self}>` and `{Self}: From<{U}>`"
)]
pub trait SyncsAs<U> {}

#[diagnostic::do_not_recommend]
impl<T: Clone + Into<U>, U: Into<T>> SyncsAs<U> for T {}

/// `Clone`
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be rolled back, since it is not `Clone`",
    label = "`#[rollback]` keeps copies of this field",
    note = "add `#[derive(Clone)]` to the type, or remove `#[rollback]`"
)]
pub trait Restorable {}

#[diagnostic::do_not_recommend]
impl<T: Clone> Restorable for T {}

/// `bool` or `Option`
#[diagnostic::on_unimplemented(
    message = "`press` is for a `bool` or an `Option`, and this field is `{Self}`",
    label = "make this a `bool` or an `Option`, or remove `press`"
)]
pub trait Button {}

#[diagnostic::do_not_recommend]
impl Button for bool {}

#[diagnostic::do_not_recommend]
impl<T> Button for Option<T> {}
