//! `SyncValue` for types of fixed size.

use std::num::NonZero;
use std::ops::Range;
use std::time::Duration;

use super::{Describer, LeafKind, Reader, Shape, Style, SyncValue, Writer};
use crate::{EntityId, EntityRef};

/// Implements `SyncValue` for a type that maps to `$words` words, given as a `$bits`, low word first.
macro_rules! scalar {
    ($($ty:ty: $kind:ident, $shape:expr, $bits:ty, $to:expr, $from:expr;)*) => {$(
        impl SyncValue for $ty {
            const SYNC_SHAPE: Shape = $shape;

            fn sync_describe(describer: &mut Describer) {
                describer.leaf(stringify!($ty), LeafKind::$kind, Self::SYNC_SHAPE.words());
            }

            #[inline]
            fn sync_write(value: &Self, writer: &mut Writer<'_>) {
                let to_bits: fn(Self) -> $bits = $to;
                let bits = to_bits(*value);
                for word in 0..Self::SYNC_SHAPE.words() {
                    writer.word((bits >> (32 * word)) as u32);
                }
            }

            #[inline]
            fn sync_read(reader: &mut Reader<'_>) -> Option<Self> {
                let from_bits: fn($bits) -> Option<Self> = $from;
                let mut bits: $bits = 0;
                for word in 0..Self::SYNC_SHAPE.words() {
                    bits |= <$bits>::from(reader.word()?) << (32 * word);
                }
                from_bits(bits)
            }
        }
    )*};
}

const ONE: Shape = Shape::new(1, 0);
const TWO: Shape = Shape::new(2, 0);
const FOUR: Shape = Shape::new(4, 0);

scalar! {
    u8: Integer, ONE, u32, u32::from, |bits| bits.try_into().ok();
    u16: Integer, ONE, u32, u32::from, |bits| bits.try_into().ok();
    u32: Integer, ONE, u32, |value| value, Some;
    u64: Integer, TWO, u64, |value| value, Some;
    u128: Integer, FOUR, u128, |value| value, Some;
    usize: Integer, TWO, u64, |value| value as u64, |bits| bits.try_into().ok();
    i8: Integer, ONE, u32, |value| value as u32, |bits| (bits as i32).try_into().ok();
    i16: Integer, ONE, u32, |value| value as u32, |bits| (bits as i32).try_into().ok();
    i32: Integer, ONE, u32, |value| value as u32, |bits| Some(bits as i32);
    i64: Integer, TWO, u64, |value| value as u64, |bits| Some(bits as i64);
    i128: Integer, FOUR, u128, |value| value as u128, |bits| Some(bits as i128);
    isize: Integer, TWO, u64, |value| value as u64, |bits| (bits as i64).try_into().ok();
    f32: F32, Shape::float(1), u32, f32::to_bits, |bits| Some(f32::from_bits(bits));
    f64: F64, Shape::float(2), u64, f64::to_bits, |bits| Some(f64::from_bits(bits));
    bool: Bool, ONE, u32, u32::from, |bits| (bits < 2).then_some(bits == 1);
    char: Integer, ONE, u32, u32::from, char::from_u32;
    EntityId: Entity, TWO, u64, EntityId::to_bits, EntityId::from_bits;
    Duration: Integer, Shape::new(3, 0), u128,
        |time| u128::from(time.as_secs()) << 32 | u128::from(time.subsec_nanos()),
        |bits| {
            let nanos = bits as u32;
            (nanos < 1_000_000_000).then(|| Duration::new((bits >> 32) as u64, nanos))
        };
}

macro_rules! non_zero {
    ($($ty:ty),*) => {$(
        impl SyncValue for NonZero<$ty> {
            const SYNC_SHAPE: Shape = <$ty>::SYNC_SHAPE;

            fn sync_describe(describer: &mut Describer) {
                let name = concat!("NonZero<", stringify!($ty), ">");
                describer.leaf(name, LeafKind::Integer, Self::SYNC_SHAPE.words());
            }

            #[inline]
            fn sync_write(value: &Self, writer: &mut Writer<'_>) {
                writer.value(&value.get());
            }

            #[inline]
            fn sync_read(reader: &mut Reader<'_>) -> Option<Self> {
                Self::new(reader.value()?)
            }
        }
    )*};
}

non_zero!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);

impl<T: SyncValue> SyncValue for Range<T> {
    const SYNC_SHAPE: Shape = T::SYNC_SHAPE.times(2);
    const SYNC_QUANTIZES: bool = T::SYNC_QUANTIZES;

    fn sync_describe(describer: &mut Describer) {
        describer.field::<T>("start", Style::PLAIN);
        describer.field::<T>("end", Style::PLAIN);
    }

    #[inline]
    fn sync_write(range: &Self, writer: &mut Writer<'_>) {
        writer.value(&range.start);
        writer.value(&range.end);
    }

    #[inline]
    fn sync_read(reader: &mut Reader<'_>) -> Option<Self> {
        Some(reader.value()?..reader.value()?)
    }
}

impl<T: ?Sized + 'static> SyncValue for EntityRef<T> {
    const SYNC_SHAPE: Shape = EntityId::SYNC_SHAPE;

    fn sync_describe(describer: &mut Describer) {
        describer.leaf("EntityRef", LeafKind::Entity, Self::SYNC_SHAPE.words());
    }

    #[inline]
    fn sync_write(value: &Self, writer: &mut Writer<'_>) {
        writer.value(&value.id());
    }

    #[inline]
    fn sync_read(reader: &mut Reader<'_>) -> Option<Self> {
        reader.value().map(Self::from_id)
    }
}

impl<T: SyncValue> SyncValue for Option<T> {
    const SYNC_SHAPE: Shape = T::SYNC_SHAPE.tagged();
    const SYNC_QUANTIZES: bool = T::SYNC_QUANTIZES;

    fn sync_describe(describer: &mut Describer) {
        describer.option::<T>();
    }

    #[inline]
    fn sync_write(value: &Self, writer: &mut Writer<'_>) {
        writer.value(&value.is_some());
        match value {
            Some(value) => writer.value(value),
            None => writer.pad(T::SYNC_SHAPE),
        }
    }

    #[inline]
    fn sync_read(reader: &mut Reader<'_>) -> Option<Self> {
        if reader.value()? {
            reader.value().map(Some)
        } else {
            reader.skip(T::SYNC_SHAPE);
            Some(None)
        }
    }
}

impl<T: SyncValue, E: SyncValue> SyncValue for Result<T, E> {
    const SYNC_SHAPE: Shape = T::SYNC_SHAPE.then(E::SYNC_SHAPE).tagged();
    const SYNC_QUANTIZES: bool = T::SYNC_QUANTIZES || E::SYNC_QUANTIZES;

    fn sync_describe(describer: &mut Describer) {
        describer.tag();
        describer.variant("Ok", T::sync_describe);
        describer.variant("Err", E::sync_describe);
    }

    fn sync_write(value: &Self, writer: &mut Writer<'_>) {
        writer.value(&value.is_err());
        match value {
            Ok(value) => {
                writer.value(value);
                writer.pad(E::SYNC_SHAPE);
            }
            Err(error) => {
                writer.pad(T::SYNC_SHAPE);
                writer.value(error);
            }
        }
    }

    fn sync_read(reader: &mut Reader<'_>) -> Option<Self> {
        if reader.value()? {
            reader.skip(T::SYNC_SHAPE);
            return reader.value().map(Err);
        }
        let value = reader.value()?;
        reader.skip(E::SYNC_SHAPE);
        Some(Ok(value))
    }
}

impl SyncValue for () {
    const SYNC_SHAPE: Shape = Shape::EMPTY;

    fn sync_describe(_: &mut Describer) {}

    fn sync_write((): &Self, _: &mut Writer<'_>) {}

    fn sync_read(_: &mut Reader<'_>) -> Option<Self> {
        Some(())
    }
}

macro_rules! tuples {
    ($(($($item:ident $at:tt),+))*) => {$(
        impl<$($item: SyncValue),+> SyncValue for ($($item,)+) {
            const SYNC_SHAPE: Shape = Shape::EMPTY$(.then($item::SYNC_SHAPE))+;
            const SYNC_QUANTIZES: bool = $($item::SYNC_QUANTIZES)||+;

            fn sync_describe(describer: &mut Describer) {
                $(describer.field::<$item>(stringify!($at), Style::PLAIN);)+
            }

            #[inline]
            fn sync_write(value: &Self, writer: &mut Writer<'_>) {
                $(writer.value(&value.$at);)+
            }

            #[inline]
            fn sync_read(reader: &mut Reader<'_>) -> Option<Self> {
                Some(($(reader.value::<$item>()?,)+))
            }
        }
    )*};
}

tuples! {
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9, K 10)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9, K 10, L 11)
}
