//! How an enum flattens: a tag, then room for every variant in turn, all but one of them empty.

use super::{Reader, Shape, Writer};

/// An enum that derives `SyncValue`.
pub trait Variants {
    /// The shape of each variant's fields.
    const SHAPES: &'static [Shape];
}

/// The shape of the whole enum.
pub const fn enum_shape<E: Variants>() -> Shape {
    total(E::SHAPES).tagged()
}

/// Writes the variant `TAG`, whose own part `fields` writes.
#[inline]
pub fn write_variant<E: Variants, const TAG: u32>(
    writer: &mut Writer<'_>,
    fields: impl FnOnce(&mut Writer<'_>),
) {
    let (before, after) = const { around(E::SHAPES, TAG) };
    writer.word(TAG);
    writer.pad(before);
    fields(writer);
    writer.pad(after);
}

/// Reads what follows the tag of the variant `TAG`, whose own part `fields` reads.
#[inline]
pub fn read_variant<E: Variants, const TAG: u32>(
    reader: &mut Reader<'_>,
    fields: impl FnOnce(&mut Reader<'_>) -> Option<E>,
) -> Option<E> {
    let (before, after) = const { around(E::SHAPES, TAG) };
    reader.skip(before);
    let value = fields(reader);
    reader.skip(after);
    value
}

/// The room that the variants before and after `tag` take.
const fn around(shapes: &[Shape], tag: u32) -> (Shape, Shape) {
    let (before, rest) = shapes.split_at(tag as usize);
    (total(before), total(rest.split_at(1).1))
}

const fn total(mut shapes: &[Shape]) -> Shape {
    let mut sum = Shape::EMPTY;
    while let [first, rest @ ..] = shapes {
        (sum, shapes) = (sum.then(*first), rest);
    }
    sum
}
