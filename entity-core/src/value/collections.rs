//! `SyncValue` for types that hold many items.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use super::{Describer, Reader, Shape, SyncValue, Writer};

const LIST: Shape = Shape::new(0, 1);

/// Longer arrays flatten to a list, which copies of the row share.
const LONGEST_INLINE_ARRAY: usize = 32;

fn write_items<'a, T: SyncValue>(
    items: impl ExactSizeIterator<Item = &'a T> + Clone,
    writer: &mut Writer<'_>,
) {
    writer.list(T::SYNC_SHAPE, items, T::sync_write);
}

fn write_entry<K: SyncValue, V: SyncValue>((key, value): (&K, &V), writer: &mut Writer<'_>) {
    writer.value(key);
    writer.value(value);
}

macro_rules! collections {
    ($($describe:ident $name:literal [$($generics:tt)*] $ty:ty, $item:ty, |$value:ident, $writer:ident| $write:expr;)*) => {$(
        impl<$($generics)*> SyncValue for $ty {
            const SYNC_SHAPE: Shape = LIST;
            const SYNC_QUANTIZES: bool = <$item>::SYNC_QUANTIZES;

            fn sync_describe(describer: &mut Describer) {
                describer.$describe::<$item>($name);
            }

            fn sync_write($value: &Self, $writer: &mut Writer<'_>) {
                $write;
            }

            fn sync_read(reader: &mut Reader<'_>) -> Option<Self> {
                reader.collect::<$item, Self>()
            }
        }
    )*};
}

collections! {
    list "Vec" [T: SyncValue] Vec<T>, T, |items, writer| write_items(items.iter(), writer);
    list "Vec" [T: SyncValue] Box<[T]>, T, |items, writer| write_items(items.iter(), writer);
    list "VecDeque" [T: SyncValue] VecDeque<T>, T, |items, writer| write_items(items.iter(), writer);
    list "BTreeSet" [T: SyncValue + Ord] BTreeSet<T>, T,
        |items, writer| write_items(items.iter(), writer);
    list "BTreeMap" [K: SyncValue + Ord, V: SyncValue] BTreeMap<K, V>, (K, V),
        |map, writer| writer.list(<(K, V)>::SYNC_SHAPE, map.iter(), write_entry);
    unordered_list "HashSet" [T: SyncValue + Eq + Hash, S: BuildHasher + Default + 'static]
        HashSet<T, S>, T,
        |set, writer| {
            let entry = |item| (item, &());
            writer.unordered(set.iter().map(entry), |item| set.get(item).map(entry));
        };
    unordered_list "HashMap" [K: SyncValue + Eq + Hash, V: SyncValue, S: BuildHasher + Default + 'static]
        HashMap<K, V, S>, (K, V),
        |map, writer| writer.unordered(map.iter(), |key| map.get_key_value(key));
}

macro_rules! strings {
    ($($ty:ty),*) => {$(
        impl SyncValue for $ty {
            const SYNC_SHAPE: Shape = LIST;
            const SYNC_QUANTIZES: bool = false;

            fn sync_describe(describer: &mut Describer) {
                describer.list::<u8>("String");
            }

            fn sync_write(text: &Self, writer: &mut Writer<'_>) {
                write_items(text.as_bytes().iter(), writer);
            }

            fn sync_read(reader: &mut Reader<'_>) -> Option<Self> {
                String::from_utf8(reader.value()?).ok().map(Self::from)
            }
        }
    )*};
}

strings!(String, Box<str>, Arc<str>, Cow<'static, str>);

/// A list of one item, so that a type can hold itself.
impl<T: SyncValue> SyncValue for Box<T> {
    const SYNC_SHAPE: Shape = LIST;
    const SYNC_QUANTIZES: bool = T::SYNC_QUANTIZES;

    fn sync_describe(describer: &mut Describer) {
        describer.list::<T>("Box");
    }

    fn sync_write(boxed: &Self, writer: &mut Writer<'_>) {
        write_items(std::iter::once::<&T>(boxed), writer);
    }

    fn sync_read(reader: &mut Reader<'_>) -> Option<Self> {
        let list = reader.list().filter(|list| list.len() == 1)?;
        reader.inner(list.rows().next()?).map(Box::new)
    }
}

impl<T: SyncValue, const N: usize> SyncValue for [T; N] {
    const SYNC_SHAPE: Shape = if N > LONGEST_INLINE_ARRAY { LIST } else { T::SYNC_SHAPE.times(N) };
    const SYNC_QUANTIZES: bool = T::SYNC_QUANTIZES;

    fn sync_describe(describer: &mut Describer) {
        if N > LONGEST_INLINE_ARRAY {
            describer.list_named::<T>("Array", &format!("Array{N}"));
        } else {
            describer.items(N, T::sync_describe);
        }
    }

    #[inline]
    fn sync_write(items: &Self, writer: &mut Writer<'_>) {
        if N > LONGEST_INLINE_ARRAY {
            write_items(items.iter(), writer);
        } else {
            items.iter().for_each(|item| writer.value(item));
        }
    }

    #[inline]
    fn sync_read(reader: &mut Reader<'_>) -> Option<Self> {
        if N > LONGEST_INLINE_ARRAY {
            return reader.value::<Vec<T>>()?.try_into().ok();
        }
        let items: [Option<T>; N] = std::array::from_fn(|_| reader.value());
        let complete = items.iter().all(Option::is_some);
        complete.then(|| items.map(|item| item.expect("every item was read")))
    }
}
