//! Makes a misspelt field or variant an error with the nearest right word, at any depth.
//!
//! Serde passes over a field that a struct does not have, which in a file written by hand hides a
//! mistake. `serde_ignored` finds those, but not the right words, which only `deserialize_struct` is
//! told. So [`Strict`] wraps a deserializer, and all that it hands on, to catch that call.

use std::fmt;

use serde::Deserialize;
use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess};
use serde::de::{VariantAccess, Visitor};

use crate::suggest::advice;

type Words = &'static [&'static str];

/// A deserializer, or a visitor, seed or access that stands between two.
pub(super) struct Strict<T> {
    inner: T,
    /// The fields of the struct, or the variants of the enum, that is being read. With none, any goes.
    words: Words,
}

impl<T> Strict<T> {
    pub(super) fn new(inner: T) -> Self {
        Self::knowing(&[], inner)
    }

    fn knowing(words: Words, inner: T) -> Self {
        Self { inner, words }
    }
}

fn unknown<E: de::Error>(what: &str, word: &str, words: Words) -> E {
    E::custom(format_args!("there is no {what} `{word}`; {}", advice(word, words.iter().copied())))
}

/// Reads the name of a field or a variant.
pub(super) struct Identifier;

impl<'de> DeserializeSeed<'de> for Identifier {
    type Value = String;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<String, D::Error> {
        from.deserialize_identifier(self)
    }
}

impl Visitor<'_> for Identifier {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a name")
    }

    fn visit_str<E>(self, name: &str) -> Result<String, E> {
        Ok(name.to_owned())
    }
}

/// A value whose type is not known yet, as in a tagged, untagged or flattened type. Ron keeps the
/// names of variants there only if it sees serde's own buffer ask, which a class's erased visitor
/// hides from it. An untagged enum makes it see that.
#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum Buffered {
    Any(ron::Value),
}

macro_rules! forward_requests {
    ($($method:ident($($argument:ident: $ty:ty),*))*) => {$(
        fn $method<V: Visitor<'de>>(self, $($argument: $ty,)* visitor: V) -> Result<V::Value, D::Error> {
            self.inner.$method($($argument,)* Strict::new(visitor))
        }
    )*};
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Strict<D> {
    type Error = D::Error;

    forward_requests! {
        deserialize_bool() deserialize_char() deserialize_f32() deserialize_f64()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
        deserialize_str() deserialize_string() deserialize_bytes() deserialize_byte_buf()
        deserialize_option() deserialize_unit() deserialize_seq() deserialize_map()
        deserialize_identifier() deserialize_ignored_any()
        deserialize_unit_struct(name: &'static str)
        deserialize_newtype_struct(name: &'static str)
        deserialize_tuple(length: usize)
        deserialize_tuple_struct(name: &'static str, length: usize)
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        // With `#[serde(tag, content)]`, a struct variant asks this way though it knows its types.
        if (&visitor as &dyn de::Expected).to_string().starts_with("struct variant") {
            return self.inner.deserialize_any(Strict::new(visitor));
        }
        let Buffered::Any(value) = Buffered::deserialize(self.inner)?;
        value.deserialize_any(visitor).map_err(de::Error::custom)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: Words,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        self.inner.deserialize_struct(name, fields, Strict::knowing(fields, visitor))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: Words,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        self.inner.deserialize_enum(name, variants, Strict::knowing(variants, visitor))
    }
}

macro_rules! forward_scalars {
    ($($method:ident($($ty:ty)?))*) => {$(forward_scalars!(@one $method $(value: $ty)?);)*};
    (@one $method:ident $($value:ident: $ty:ty)?) => {
        fn $method<E: de::Error>(self, $($value: $ty)?) -> Result<V::Value, E> {
            self.inner.$method($($value)?)
        }
    };
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Strict<V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.expecting(f)
    }

    forward_scalars! {
        visit_bool(bool) visit_char(char) visit_f32(f32) visit_f64(f64) visit_none() visit_unit()
        visit_i8(i8) visit_i16(i16) visit_i32(i32) visit_i64(i64) visit_i128(i128)
        visit_u8(u8) visit_u16(u16) visit_u32(u32) visit_u64(u64) visit_u128(u128)
        visit_str(&str) visit_borrowed_str(&'de str) visit_string(String)
        visit_bytes(&[u8]) visit_borrowed_bytes(&'de [u8]) visit_byte_buf(Vec<u8>)
    }

    fn visit_some<D: Deserializer<'de>>(self, from: D) -> Result<V::Value, D::Error> {
        self.inner.visit_some(Strict::new(from))
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, from: D) -> Result<V::Value, D::Error> {
        self.inner.visit_newtype_struct(Strict::new(from))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, seq: A) -> Result<V::Value, A::Error> {
        self.inner.visit_seq(Strict::new(seq))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<V::Value, A::Error> {
        self.inner.visit_map(Strict::knowing(self.words, map))
    }

    fn visit_enum<A: EnumAccess<'de>>(self, access: A) -> Result<V::Value, A::Error> {
        self.inner.visit_enum(Strict::knowing(self.words, access))
    }
}

impl<'de, S: DeserializeSeed<'de>> DeserializeSeed<'de> for Strict<S> {
    type Value = S::Value;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<S::Value, D::Error> {
        self.inner.deserialize(Strict::new(from))
    }
}

impl<'de, A: SeqAccess<'de>> SeqAccess<'de> for Strict<A> {
    type Error = A::Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        self.inner.next_element_seed(Strict::new(seed))
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Strict<A> {
    type Error = A::Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, A::Error> {
        if self.words.is_empty() {
            return self.inner.next_key_seed(Strict::new(seed));
        }
        match self.inner.next_key_seed(Identifier)? {
            Some(name) if self.words.contains(&&*name) => {
                seed.deserialize(StrDeserializer::new(&name)).map(Some)
            }
            Some(name) => Err(unknown("field", &name, self.words)),
            None => Ok(None),
        }
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, A::Error> {
        self.inner.next_value_seed(Strict::new(seed))
    }
}

impl<'de, A: EnumAccess<'de>> EnumAccess<'de> for Strict<A> {
    type Error = A::Error;
    type Variant = Strict<A::Variant>;

    fn variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<(S::Value, Self::Variant), A::Error> {
        let (name, content) = self.inner.variant_seed(Identifier)?;
        // The enum is asked first, since with `#[serde(other)]` it takes any name.
        let variant = seed.deserialize(StrDeserializer::<A::Error>::new(&name));
        Ok((
            variant.map_err(|_| unknown::<A::Error>("variant", &name, self.words))?,
            Strict::new(content),
        ))
    }
}

impl<'de, A: VariantAccess<'de>> VariantAccess<'de> for Strict<A> {
    type Error = A::Error;

    fn unit_variant(self) -> Result<(), A::Error> {
        self.inner.unit_variant()
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, A::Error> {
        self.inner.newtype_variant_seed(Strict::new(seed))
    }

    fn tuple_variant<V: Visitor<'de>>(
        self,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, A::Error> {
        self.inner.tuple_variant(length, Strict::new(visitor))
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: Words,
        visitor: V,
    ) -> Result<V::Value, A::Error> {
        self.inner.struct_variant(fields, Strict::knowing(fields, visitor))
    }
}
