//! Values to CBOR.

use std::convert::Infallible;

use minicbor::Encoder;
use serde::ser::{self, Serialize, Serializer};

use super::{Depth, Error, NULL, Result, SOME};

/// [`SOME`] as it is written.
const SOME_BYTES: &[u8; 5] = b"\xdaSome";

type Bytes = Encoder<Vec<u8>>;

/// Text that is encoded already. It is padded to blocks, since copying a fixed length takes no call.
pub(crate) struct Key {
    blocks: Vec<[u8; 16]>,
    length: usize,
}

impl Key {
    pub(crate) fn new(text: &str) -> Self {
        let mut writer = Writer::new(Vec::new());
        writer.text(text);
        let mut bytes = writer.finish();
        let length = bytes.len();
        bytes.resize(length.next_multiple_of(16), 0);
        Self { blocks: bytes.as_chunks().0.to_vec(), length }
    }
}

/// Adds values to a buffer.
pub(crate) struct Writer {
    encoder: Bytes,
    depth: Depth,
}

impl Writer {
    pub(crate) fn new(bytes: Vec<u8>) -> Self {
        Self { encoder: Encoder::new(bytes), depth: Depth::default() }
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        self.encoder.writer()
    }

    pub(crate) fn finish(self) -> Vec<u8> {
        self.encoder.into_writer()
    }

    /// Begins an array, whose items the caller adds.
    #[inline]
    pub(crate) fn array(&mut self, length: usize) {
        self.put(|to| to.array(length as u64));
    }

    /// Begins a map, whose keys and values the caller adds.
    #[inline]
    pub(crate) fn map(&mut self, length: usize) {
        self.put(|to| to.map(length as u64));
    }

    #[inline]
    pub(crate) fn text(&mut self, text: &str) {
        self.put(|to| to.str(text));
    }

    /// Adds something of the format's own, as `minicbor` has its type.
    #[inline]
    pub(crate) fn item(&mut self, item: impl minicbor::Encode<()>) {
        self.put(|to| to.encode(item));
    }

    /// [`text`](Self::text), for one that is written many times.
    #[inline]
    pub(crate) fn key(&mut self, key: &Key) {
        let bytes = self.encoder.writer_mut();
        let end = bytes.len() + key.length;
        key.blocks.iter().for_each(|block| bytes.extend_from_slice(block));
        bytes.truncate(end);
    }

    pub(crate) fn reserve(&mut self, more: usize) {
        self.encoder.writer_mut().reserve(more);
    }

    /// Counts a level of nesting, until [`ascend`](Self::ascend).
    #[inline]
    pub(crate) fn descend(&mut self) -> Result<()> {
        self.depth.descend()
    }

    #[inline]
    pub(crate) fn ascend(&mut self) {
        self.depth.ascend();
    }

    #[inline]
    fn put(
        &mut self,
        item: impl FnOnce(
            &mut Bytes,
        )
            -> std::result::Result<&mut Bytes, minicbor::encode::Error<Infallible>>,
    ) {
        item(&mut self.encoder).expect("a `Vec` takes any bytes");
    }

    #[inline]
    fn nested(&mut self, value: &(impl Serialize + ?Sized)) -> Result<()> {
        self.descend()?;
        value.serialize(&mut *self)?;
        self.ascend();
        Ok(())
    }

    #[inline]
    fn begin_array(&mut self, length: Option<usize>) -> Result<Items<'_>> {
        self.descend()?;
        match length {
            Some(length) => self.array(length),
            None => self.put(Encoder::begin_array),
        }
        Ok(Items { writer: self, promised: length, count: 0, levels: 1 })
    }

    #[inline]
    fn begin_map(&mut self, length: Option<usize>) -> Result<Items<'_>> {
        self.descend()?;
        match length {
            Some(length) => self.map(length),
            None => self.put(Encoder::begin_map),
        }
        Ok(Items { writer: self, promised: length, count: 0, levels: 1 })
    }

    /// Begins a variant that has content, as a map from its name to that.
    fn begin_variant(&mut self, name: &str) -> Result<&mut Self> {
        self.descend()?;
        self.map(1);
        self.text(name);
        Ok(self)
    }
}

macro_rules! scalars {
    ($($method:ident: $ty:ty => $put:ident,)*) => {$(
        #[inline]
        fn $method(self, value: $ty) -> Result<()> {
            self.put(|to| to.$put(value));
            Ok(())
        }
    )*};
}

impl<'a> Serializer for &'a mut Writer {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Items<'a>;
    type SerializeTuple = Items<'a>;
    type SerializeTupleStruct = Items<'a>;
    type SerializeTupleVariant = Items<'a>;
    type SerializeMap = Items<'a>;
    type SerializeStruct = Items<'a>;
    type SerializeStructVariant = Items<'a>;

    scalars! {
        serialize_bool: bool => bool,
        serialize_u8: u8 => u8,
        serialize_u16: u16 => u16,
        serialize_u32: u32 => u32,
        serialize_u64: u64 => u64,
        serialize_u128: u128 => u128,
        serialize_i8: i8 => i8,
        serialize_i16: i16 => i16,
        serialize_i32: i32 => i32,
        serialize_i64: i64 => i64,
        serialize_i128: i128 => i128,
        serialize_f32: f32 => f32,
        serialize_f64: f64 => f64,
        serialize_str: &str => str,
        serialize_bytes: &[u8] => bytes,
    }

    fn serialize_char(self, value: char) -> Result<()> {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    #[inline]
    fn serialize_none(self) -> Result<()> {
        self.serialize_unit()
    }

    /// Most are written as their content alone, so that a field can become an `Option` later.
    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<()> {
        let start = self.bytes().len();
        self.nested(value)?;
        let content = &self.bytes()[start..];
        if content == [NULL] || content.starts_with(SOME_BYTES) {
            // The content is tags and then null, so one more tag before the null is one before all.
            self.encoder.writer_mut().pop();
            self.put(|to| to.tag(SOME)?.null());
        }
        Ok(())
    }

    #[inline]
    fn serialize_unit(self) -> Result<()> {
        self.put(Encoder::null);
        Ok(())
    }

    fn serialize_unit_struct(self, _: &'static str) -> Result<()> {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Result<()> {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        value: &T,
    ) -> Result<()> {
        self.nested(value)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<()> {
        value.serialize(self.begin_variant(variant)?)?;
        self.ascend();
        Ok(())
    }

    #[inline]
    fn serialize_seq(self, length: Option<usize>) -> Result<Items<'a>> {
        self.begin_array(length)
    }

    #[inline]
    fn serialize_tuple(self, length: usize) -> Result<Items<'a>> {
        self.begin_array(Some(length))
    }

    fn serialize_tuple_struct(self, _: &'static str, length: usize) -> Result<Items<'a>> {
        self.begin_array(Some(length))
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        length: usize,
    ) -> Result<Items<'a>> {
        self.begin_variant(variant)?.begin_array(Some(length)).map(Items::in_variant)
    }

    fn serialize_map(self, length: Option<usize>) -> Result<Items<'a>> {
        self.begin_map(length)
    }

    #[inline]
    fn serialize_struct(self, _: &'static str, length: usize) -> Result<Items<'a>> {
        self.begin_map(Some(length))
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        length: usize,
    ) -> Result<Items<'a>> {
        self.begin_variant(variant)?.begin_map(Some(length)).map(Items::in_variant)
    }
}

/// An array or a map that has begun.
pub(crate) struct Items<'a> {
    writer: &'a mut Writer,
    /// The length that was written, if it was known.
    promised: Option<usize>,
    count: usize,
    /// How many levels of nesting end with it.
    levels: usize,
}

impl Items<'_> {
    fn in_variant(self) -> Self {
        Self { levels: self.levels + 1, ..self }
    }

    #[inline]
    fn add(&mut self, value: &(impl Serialize + ?Sized)) -> Result<()> {
        self.count += 1;
        value.serialize(&mut *self.writer)
    }

    #[inline]
    fn close(self) -> Result<()> {
        let Self { writer, promised, count, levels } = self;
        (0..levels).for_each(|_| writer.ascend());
        match promised {
            None => writer.put(Encoder::end),
            Some(promised) if promised == count => {}
            Some(promised) => {
                let message =
                    format_args!("its `Serialize` promised {promised} items and gave {count}");
                return Err(Error::new(message));
            }
        }
        Ok(())
    }
}

macro_rules! items {
    ($($trait:ident::$method:ident($($name:ident)?),)*) => {$(
        impl ser::$trait for Items<'_> {
            type Ok = ();
            type Error = Error;

            #[inline]
            fn $method<T: Serialize + ?Sized>(
                &mut self,
                $($name: &'static str,)?
                value: &T,
            ) -> Result<()> {
                $(self.writer.text($name);)?
                self.add(value)
            }

            #[inline]
            fn end(self) -> Result<()> {
                self.close()
            }
        }
    )*};
}

items! {
    SerializeSeq::serialize_element(),
    SerializeTuple::serialize_element(),
    SerializeTupleStruct::serialize_field(),
    SerializeTupleVariant::serialize_field(),
    SerializeStruct::serialize_field(name),
    SerializeStructVariant::serialize_field(name),
}

impl ser::SerializeMap for Items<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        key.serialize(&mut *self.writer)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        self.add(value)
    }

    fn end(self) -> Result<()> {
        self.close()
    }
}
