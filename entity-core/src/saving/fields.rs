//! What `#[entity(save)]` tells of a struct.

use super::{Number, NumberMut};
use crate::Entity;

/// The names in a struct that is marked `save`.
#[derive(Debug)]
pub struct SavedStruct {
    /// What files call it.
    pub name: &'static str,
    /// What older files may call it.
    pub was: &'static [&'static str],
    /// The fields that it no longer has, and that a scene may still name.
    pub removed: &'static [&'static str],
    /// In the struct's order.
    pub fields: &'static [SavedField],
}

/// A saved field, or a part.
#[derive(Debug)]
pub struct SavedField {
    /// What files call it.
    pub name: &'static str,
    /// What older files may call it.
    pub was: &'static [&'static str],
    /// What it holds.
    pub kind: FieldKind,
}

/// What a [`SavedField`] holds.
#[derive(Clone, Copy, Debug)]
pub enum FieldKind {
    /// Something that serde takes.
    Value,
    /// A part that is marked `save`.
    Part(&'static SavedStruct),
    /// A part that is not, and that files therefore never name.
    UnsavedPart,
}

/// A class or a part that is marked `save`.
pub trait Saved: Entity + SavedFields {
    /// Its names.
    const STRUCT: &'static SavedStruct;
}

/// The fields of a [`Saved`] struct, each by its index in [`SavedStruct::fields`].
pub trait SavedFields {
    /// Hands a value to `to`.
    fn write_saved(&self, index: usize, to: &mut dyn FnMut(&dyn erased_serde::Serialize));

    /// Sets a value.
    fn read_saved(
        &mut self,
        index: usize,
        from: &mut dyn erased_serde::Deserializer<'_>,
    ) -> erased_serde::Result<()>;

    /// A value, if it is a number.
    fn saved_number(&self, index: usize) -> Option<Number>;

    /// A value that is a number, for writing.
    fn saved_number_mut(&mut self, index: usize) -> Option<NumberMut<'_>>;

    /// A part.
    fn saved_part(&self, index: usize) -> Option<&dyn SavedFields>;

    /// A part, for writing.
    fn saved_part_mut(&mut self, index: usize) -> Option<&mut dyn SavedFields>;
}
