//! Synced values. Every value flattens to the same shape, a row of 32-bit words and shared lists,
//! so copying, blending and the wire format are written once and not once per type.

mod blend;
mod collections;
mod digest;
mod list;
mod math;
mod reader;
mod record;
mod scalars;
mod schema;
mod selection;
mod stash;
mod writer;

pub use list::{List, ListBuilder};
pub use reader::Reader;
pub use record::{Records, Row, RowMut, Shape};
pub use schema::{Blend, Describer, Layout, Leaf, LeafKind, Mark, Schema, Style};
pub(crate) use selection::{FieldMask, FieldSelection};
pub(crate) use stash::{Stash, Swap};
pub(crate) use writer::MAX_DEPTH;
pub use writer::Writer;

/// A value that can be a `#[sync]` field, an RPC's argument or answer, or an input.
///
/// It is implemented for numbers and their `NonZero`s, `bool`, `char`, `Duration`, [`EntityRef`],
/// `String`, `Box<str>`, `Arc<str>`, `Cow<'static, str>`, `Option`, `Result`, `Range`, `Box`, tuples,
/// arrays, `Vec`, `Box<[T]>`, `VecDeque`, maps and sets. Derive it for your own structs and enums; its
/// methods are private, so it cannot be implemented by hand. A type from another crate syncs by
/// conversion, with `#[sync(as = OtherType)]`.
///
/// Floats compare by their bits: a `NaN` that stays is no change, and `0.0` to `-0.0` is one. Boxes
/// and collections nest at most 256 deep; what lies below that is not synced.
///
/// ```
/// use entity_core::prelude::*;
///
/// #[derive(SyncValue)]
/// enum Order {
///     Hold,
///     Walk {
///         #[sync(quantize = 0.1)]
///         to: [f32; 2],
///     },
///     Attack(EntityRef),
/// }
/// ```
///
/// [`EntityRef`]: crate::EntityRef
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be synced",
    label = "this type does not implement `SyncValue`",
    note = "to refer to another entity, hold an `EntityRef<T>` and not the entity itself",
    note = "for your own struct or enum of plain data, add `#[derive(SyncValue)]`",
    note = "for a type from another crate, convert it with `#[sync(as = OtherType)]`"
)]
pub trait SyncValue: Sized + 'static {
    #[doc(hidden)]
    const SYNC_SHAPE: Shape;
    /// Whether `quantize` has anything to act on.
    #[doc(hidden)]
    const SYNC_QUANTIZES: bool = Self::SYNC_SHAPE.may_hold_floats();

    #[doc(hidden)]
    fn sync_describe(describer: &mut Describer);
    #[doc(hidden)]
    fn sync_write(value: &Self, writer: &mut Writer<'_>);
    /// `None` if the words are no value of this type.
    #[doc(hidden)]
    fn sync_read(reader: &mut Reader<'_>) -> Option<Self>;
}
