//! CBOR to values.

use std::collections::BTreeMap;

use minicbor::Decoder;
use minicbor::data::{IanaTag, Type};
use serde::de::value::BorrowedStrDeserializer;
use serde::de::{self, DeserializeSeed, Deserializer, Visitor};

use super::{Depth, Error, NULL, Result, SOME};

/// Past this many different fields that are passed over, the rest are counted together.
const MOST_IGNORED: usize = 1000;

/// Takes values from a body, and keeps track of where it is among them.
pub(crate) struct Reader<'de> {
    decoder: Decoder<'de>,
    depth: Depth,
    /// The names that lead to the value being read. An error leaves them as they were.
    path: Vec<&'de str>,
    /// How many values were passed over, by their path.
    ignored: BTreeMap<String, usize>,
}

impl<'de> Reader<'de> {
    pub(crate) fn new(bytes: &'de [u8]) -> Self {
        let decoder = Decoder::new(bytes);
        Self { decoder, depth: Depth::default(), path: Vec::new(), ignored: BTreeMap::new() }
    }

    /// How many bytes are left.
    pub(crate) fn remaining(&self) -> usize {
        self.decoder.input().len().saturating_sub(self.decoder.position())
    }

    /// Names the value that comes next, as the start of every path within it.
    #[inline]
    pub(crate) fn begin(&mut self, name: &'de str) {
        self.path.clear();
        self.path.push(name);
    }

    pub(crate) fn path(&self) -> String {
        self.path.join(".")
    }

    pub(crate) fn into_ignored(self) -> impl Iterator<Item = (String, usize)> {
        self.ignored.into_iter()
    }

    /// Begins an array whose length is given.
    pub(crate) fn array(&mut self) -> Result<usize> {
        definite(self.decoder.array()?)
    }

    /// Begins a map whose length is given.
    pub(crate) fn map(&mut self) -> Result<usize> {
        definite(self.decoder.map()?)
    }

    #[inline]
    pub(crate) fn text(&mut self) -> Result<&'de str> {
        Ok(self.decoder.str()?)
    }

    /// Reads something of the format's own, as `minicbor` has its type.
    #[inline]
    pub(crate) fn item<T: minicbor::Decode<'de, ()>>(&mut self) -> Result<T> {
        Ok(self.decoder.decode()?)
    }

    /// [`item`](Self::item) for an `Option`, without the detour that `minicbor` takes over a null.
    #[inline]
    pub(crate) fn item_or_null<T: minicbor::Decode<'de, ()>>(&mut self) -> Result<Option<T>> {
        let position = self.decoder.position();
        if self.decoder.input().get(position) == Some(&NULL) {
            self.decoder.set_position(position + 1);
            return Ok(None);
        }
        self.item().map(Some)
    }

    /// Passes over a value of any depth, and leaves it to the caller to report that.
    pub(crate) fn skip(&mut self) -> Result<()> {
        Ok(self.decoder.skip()?)
    }

    #[inline]
    fn peek(&self) -> Result<Type> {
        Ok(self.decoder.datatype()?)
    }

    #[inline]
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth.descend()?;
        let value = read(self);
        self.depth.ascend();
        value
    }

    /// Reads the items of an array or a map that has begun, all of which `visit` must take.
    #[inline]
    fn items<T>(
        &mut self,
        length: Option<u64>,
        are_fields: bool,
        visit: impl FnOnce(&mut Items<'_, 'de>) -> Result<T>,
    ) -> Result<T> {
        self.nested(|reader| {
            let path_length = reader.path.len();
            let mut items = Items { reader, left: length, are_fields, path_length };
            let value = visit(&mut items)?;
            if items.has_next()? {
                return Err(Error::new("it has more items than its type takes"));
            }
            Ok(value)
        })
    }

    /// Everything that holds no other value. It is kept out of the frames that recursion piles up.
    fn scalar<V: Visitor<'de>>(&mut self, found: Type, visitor: V) -> Result<V::Value> {
        let decoder = &mut self.decoder;
        match found {
            Type::Bool => visitor.visit_bool(decoder.bool()?),
            Type::U8 | Type::U16 | Type::U32 | Type::U64 => visitor.visit_u64(decoder.u64()?),
            Type::I8 | Type::I16 | Type::I32 | Type::I64 => visitor.visit_i64(decoder.i64()?),
            Type::Int => visitor.visit_i128(decoder.i128()?),
            Type::F32 => visitor.visit_f32(decoder.f32()?),
            Type::F64 => visitor.visit_f64(decoder.f64()?),
            Type::String => visitor.visit_borrowed_str(decoder.str()?),
            Type::Bytes => visitor.visit_borrowed_bytes(decoder.bytes()?),
            Type::Null => {
                decoder.null()?;
                visitor.visit_unit()
            }
            Type::Tag => match decoder.probe().tag()? {
                tag if tag == IanaTag::PosBignum.tag() => visitor.visit_u128(decoder.u128()?),
                tag if tag == IanaTag::NegBignum.tag() => visitor.visit_i128(decoder.i128()?),
                tag => Err(Error::new(format_args!("the format has no tag {tag}"))),
            },
            other => Err(Error::new(format_args!("the format has no {other}"))),
        }
    }

    #[inline]
    fn is_at_some(&mut self, found: Type) -> Result<bool> {
        Ok(found == Type::Tag && self.decoder.probe().tag()? == SOME)
    }
}

fn definite(length: Option<u64>) -> Result<usize> {
    length
        .and_then(|length| length.try_into().ok())
        .ok_or_else(|| Error::new("a length is missing"))
}

/// Serde would make it infinite without a word.
fn narrowed(wide: f64) -> Result<f32> {
    let narrow = wide as f32;
    if wide.is_finite() && narrow.is_infinite() {
        return Err(Error::new(format_args!("{wide:e} is too large for an `f32`")));
    }
    Ok(narrow)
}

impl<'de> Deserializer<'de> for &mut Reader<'de> {
    type Error = Error;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.peek()? {
            Type::Array | Type::ArrayIndef => {
                let length = self.decoder.array()?;
                self.items(length, false, |items| visitor.visit_seq(items))
            }
            Type::Map | Type::MapIndef => {
                let length = self.decoder.map()?;
                self.items(length, false, |items| visitor.visit_map(items))
            }
            found if self.is_at_some(found)? => self.deserialize_option(visitor),
            found => self.scalar(found, visitor),
        }
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let found = self.peek()?;
        if found == Type::Null {
            self.decoder.null()?;
            return visitor.visit_none();
        }
        if self.is_at_some(found)? {
            self.decoder.tag()?;
        }
        self.nested(|reader| visitor.visit_some(reader))
    }

    #[inline]
    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.peek()? {
            Type::F32 => visitor.visit_f32(self.decoder.f32()?),
            Type::F64 => visitor.visit_f32(narrowed(self.decoder.f64()?)?),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        self.nested(|reader| visitor.visit_newtype_struct(reader))
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        // Not from an array, which would fill fields by their order.
        let length = self.decoder.map().map_err(|_| Error::new("it is not saved as a struct"))?;
        self.items(length, true, |items| visitor.visit_map(items))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        match self.peek()? {
            Type::String => visitor.visit_enum(BorrowedStrDeserializer::new(self.text()?)),
            Type::Map if self.decoder.map()? == Some(1) => {
                let path_length = self.path.len();
                let value = self.nested(|reader| visitor.visit_enum(reader))?;
                self.path.truncate(path_length);
                Ok(value)
            }
            _ => Err(Error::new("it is not saved as an enum")),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.skip()?;
        let mut path = self.path();
        if self.ignored.len() >= MOST_IGNORED && !self.ignored.contains_key(&path) {
            "..".clone_into(&mut path);
        }
        *self.ignored.entry(path).or_default() += 1;
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f64 char str string bytes byte_buf unit
        unit_struct seq tuple tuple_struct map identifier
    }
}

/// The rest of an array or a map.
struct Items<'a, 'de> {
    reader: &'a mut Reader<'de>,
    /// `None` while a break is to end them.
    left: Option<u64>,
    /// Whether the keys are the names of a struct's fields.
    are_fields: bool,
    /// That of the path to what holds them.
    path_length: usize,
}

impl Items<'_, '_> {
    #[inline]
    fn has_next(&mut self) -> Result<bool> {
        if self.left.is_none() && self.reader.peek()? == Type::Break {
            let decoder = &mut self.reader.decoder;
            decoder.set_position(decoder.position() + 1);
            self.left = Some(0);
        }
        let has_next = self.left != Some(0);
        self.left = self.left.map(|left| left.saturating_sub(1));
        Ok(has_next)
    }

    /// A length is trusted only so far, since each of many nested lists could allocate by it.
    fn hint(&self) -> Option<usize> {
        Some(self.left?.min(self.reader.remaining().min(256) as u64) as usize)
    }
}

impl<'de> de::SeqAccess<'de> for Items<'_, 'de> {
    type Error = Error;

    #[inline]
    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        if self.has_next()? { seed.deserialize(&mut *self.reader).map(Some) } else { Ok(None) }
    }

    fn size_hint(&self) -> Option<usize> {
        self.hint()
    }
}

impl<'de> de::MapAccess<'de> for Items<'_, 'de> {
    type Error = Error;

    #[inline]
    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        self.reader.path.truncate(self.path_length);
        if !self.has_next()? {
            return Ok(None);
        }
        if !self.are_fields {
            return seed.deserialize(&mut *self.reader).map(Some);
        }
        let name = self.reader.text()?;
        self.reader.path.push(name);
        seed.deserialize(BorrowedStrDeserializer::new(name)).map(Some)
    }

    #[inline]
    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value> {
        seed.deserialize(&mut *self.reader)
    }

    fn size_hint(&self) -> Option<usize> {
        self.hint()
    }
}

/// A variant that has content, after the start of its map.
impl<'de> de::EnumAccess<'de> for &mut Reader<'de> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<V: DeserializeSeed<'de>>(self, seed: V) -> Result<(V::Value, Self)> {
        let name = self.text()?;
        let variant = seed.deserialize(BorrowedStrDeserializer::<Error>::new(name))?;
        self.path.push(name);
        Ok((variant, self))
    }
}

impl<'de> de::VariantAccess<'de> for &mut Reader<'de> {
    type Error = Error;

    /// It has lost its content since, or it is one that `#[serde(other)]` stands for.
    fn unit_variant(self) -> Result<()> {
        self.deserialize_ignored_any(de::IgnoredAny).map(drop)
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_any(visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, _: &[&str], visitor: V) -> Result<V::Value> {
        self.deserialize_struct("", &[], visitor)
    }
}
