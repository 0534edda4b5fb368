//! What the expansion of `#[entity(save)]` calls.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, DeserializeOwned, DeserializeSeed};
use serde::ser::SerializeTuple;
use serde::{Deserializer, Serialize, Serializer};

pub use erased_serde::{
    Deserializer as AnyDeserializer, Result as AnyResult, Serialize as AnyValue,
};

pub use crate::saving::{
    FieldKind, Number, NumberMut, Saved, SavedField, SavedFields, SavedStruct,
};

/// `Serialize` and `Deserialize`
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be saved, since serde cannot both write and read it",
    label = "this field is saved",
    note = "add `#[derive(serde::Serialize, serde::Deserialize)]` to the type, or turn on the \
            feature `serde` of the crate that has it",
    note = "or save it as another type with `#[save(as = Type)]`, or leave a synced field out with \
            `#[save(skip)]`"
)]
pub trait Storable {}

#[diagnostic::do_not_recommend]
impl<T: Serialize + DeserializeOwned> Storable for T {}

/// A saved field.
pub const fn saves<T: Storable>() -> bool {
    true
}

/// `Clone`, and `Into` in both directions
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be saved as `{U}`",
    label = "this field is converted to `{U}` and back",
    note = "`{Self}` must be `Clone`, and each of the two needs `From` the other"
)]
pub trait SavesAs<U> {}

#[diagnostic::do_not_recommend]
impl<T: Clone + Into<U>, U: Into<T>> SavesAs<U> for T {}

/// A field with `#[save(as = U)]`.
pub const fn saves_as<T: SavesAs<U>, U>() -> bool {
    true
}

/// A way to hand a `T` to serde.
pub trait Codec<T> {
    /// As `Serialize` does.
    fn write<S: Serializer>(value: &T, to: S) -> Result<S::Ok, S::Error>;
    /// As `Deserialize` does.
    fn read<'de, D: Deserializer<'de>>(from: D) -> Result<T, D::Error>;
}

/// By the impls of `T` itself.
#[derive(Debug)]
pub struct Plain<T>(PhantomData<T>);

impl<T: Serialize + DeserializeOwned> Codec<T> for Plain<T> {
    #[inline]
    fn write<S: Serializer>(value: &T, to: S) -> Result<S::Ok, S::Error> {
        value.serialize(to)
    }

    #[inline]
    fn read<'de, D: Deserializer<'de>>(from: D) -> Result<T, D::Error> {
        T::deserialize(from)
    }
}

/// A `T` by way of a `U`.
#[derive(Debug)]
pub struct As<T, U>(PhantomData<(T, U)>);

impl<T: Clone + Into<U>, U: Into<T> + Serialize + DeserializeOwned> Codec<T> for As<T, U> {
    fn write<S: Serializer>(value: &T, to: S) -> Result<S::Ok, S::Error> {
        value.clone().into().serialize(to)
    }

    fn read<'de, D: Deserializer<'de>>(from: D) -> Result<T, D::Error> {
        U::deserialize(from).map(U::into)
    }
}

/// An array of any length, where serde's own impls end at 32. Its items go by `C`.
#[derive(Debug)]
pub struct ArrayOf<C>(PhantomData<C>);

impl<C: Codec<T>, T, const N: usize> Codec<[T; N]> for ArrayOf<C> {
    fn write<S: Serializer>(items: &[T; N], to: S) -> Result<S::Ok, S::Error> {
        let mut tuple = to.serialize_tuple(N)?;
        for item in items {
            tuple.serialize_element(&Written::<C, T>(item, PhantomData))?;
        }
        tuple.end()
    }

    fn read<'de, D: Deserializer<'de>>(from: D) -> Result<[T; N], D::Error> {
        from.deserialize_tuple(N, Items::<C, T, N>(PhantomData))
    }
}

struct Written<'a, C, T>(&'a T, PhantomData<C>);

impl<C: Codec<T>, T> Serialize for Written<'_, C, T> {
    #[inline]
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        C::write(self.0, to)
    }
}

struct Item<C, T>(PhantomData<(C, T)>);

impl<'de, C: Codec<T>, T> DeserializeSeed<'de> for Item<C, T> {
    type Value = T;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<T, D::Error> {
        C::read(from)
    }
}

struct Items<C, T, const N: usize>(PhantomData<(C, T)>);

impl<'de, C: Codec<T>, T, const N: usize> de::Visitor<'de> for Items<C, T, N> {
    type Value = [T; N];

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "an array of length {N}")
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut seq: A) -> Result<[T; N], A::Error> {
        let mut items = [const { None }; N];
        for (index, item) in items.iter_mut().enumerate() {
            let next = seq.next_element_seed(Item::<C, T>(PhantomData))?;
            *item = Some(next.ok_or_else(|| de::Error::invalid_length(index, &self))?);
        }
        Ok(items.map(|item| item.expect("each was just filled")))
    }
}

/// Hands a field to `to`.
#[inline]
pub fn write<C: Codec<T>, T>(field: &T, to: &mut dyn FnMut(&dyn AnyValue)) {
    to(&Written::<C, T>(field, PhantomData));
}

/// Sets a field.
#[inline]
pub fn read<C: Codec<T>, T>(field: &mut T, from: &mut dyn AnyDeserializer<'_>) -> AnyResult<()> {
    C::read(from).map(|value| *field = value)
}

/// Asks whether the part `P` is marked `save`. If it is not, [`Unsaved`] answers.
#[derive(Debug)]
pub struct PartProbe<P>(PhantomData<P>);

impl<P: Saved> PartProbe<P> {
    /// What its field is.
    pub const KIND: FieldKind = FieldKind::Part(P::STRUCT);

    /// The part.
    pub fn get(part: &P) -> Option<&dyn SavedFields> {
        Some(part)
    }

    /// The part, for writing.
    pub fn get_mut(part: &mut P) -> Option<&mut dyn SavedFields> {
        Some(part)
    }
}

/// The answers of a [`PartProbe`] for a part that is not marked `save`.
pub trait Unsaved<P> {
    /// No file names it.
    const KIND: FieldKind = FieldKind::UnsavedPart;

    /// Nothing.
    fn get(_: &P) -> Option<&dyn SavedFields> {
        None
    }

    /// Nothing.
    fn get_mut(_: &mut P) -> Option<&mut dyn SavedFields> {
        None
    }
}

impl<P> Unsaved<P> for PartProbe<P> {}
