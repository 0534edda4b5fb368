//! Reads an entity's fields by their names, from a save or a scene, over what its constructor gave.

use std::fmt;

use entity_core::extend::saving::{FieldKind, SavedField, SavedFields, SavedStruct};
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};

use crate::suggest::advice;

/// The fields that files can name, each with its index.
pub(crate) fn named(names: &SavedStruct) -> impl Iterator<Item = (usize, &'static SavedField)> {
    let fields = names.fields.iter().enumerate();
    fields.filter(|(_, field)| !matches!(field.kind, FieldKind::UnsavedPart))
}

/// What a field is that the struct does not have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unknown {
    /// Something from an older game, to be passed over.
    Dropped,
    /// A mistake, unless the struct lists it as `removed`.
    Refused,
}

/// The reading of one entity after another.
pub(crate) struct FieldReader {
    unknown: Unknown,
    /// Which fields have been read, of each struct that is being read, the innermost last.
    seen: Vec<bool>,
    /// After an error, the fields that it was in, the innermost first.
    trail: Vec<&'static str>,
}

impl FieldReader {
    pub(crate) fn new(unknown: Unknown) -> Self {
        Self { unknown, seen: Vec::new(), trail: Vec::new() }
    }

    pub(crate) fn read<'de, D: Deserializer<'de>>(
        &mut self,
        names: &'static SavedStruct,
        entity: &mut dyn SavedFields,
        from: D,
    ) -> Result<(), D::Error> {
        // With no list of fields, since `Key` knows more about a wrong one than `from` could.
        from.deserialize_struct(names.name, &[], Fields { reader: self, names, entity })
    }

    /// The path of the field in which the last error was, from its class on.
    pub(crate) fn failed_at(&self, class: &str) -> String {
        self.trail.iter().rev().fold(class.to_owned(), |path, field| path + "." + field)
    }
}

struct Fields<'a> {
    reader: &'a mut FieldReader,
    names: &'static SavedStruct,
    entity: &'a mut dyn SavedFields,
}

impl<'de> Visitor<'de> for Fields<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the fields of `{}`", self.names.name)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let Self { reader, names, entity } = self;
        let first = reader.seen.len();
        reader.seen.resize(first + names.fields.len(), false);
        let mut key = Key { names, unknown: reader.unknown, likely: 0 };
        while let Some(index) = map.next_key_seed(key)? {
            let Some(index) = index else {
                map.next_value::<IgnoredAny>()?;
                continue;
            };
            let field = &names.fields[index];
            if std::mem::replace(&mut reader.seen[first + index], true) {
                return Err(twice(field));
            }
            key.likely = index + 1;
            let value = Value { reader, entity, field, index };
            map.next_value_seed(value).inspect_err(|_| reader.trail.push(field.name))?;
        }
        reader.seen.truncate(first);
        Ok(())
    }
}

#[cold]
fn twice<E: de::Error>(field: &SavedField) -> E {
    let also = if field.was.is_empty() { "" } else { ", counting the names in its `was`" };
    E::custom(format_args!("`{}` is given twice{also}", field.name))
}

/// Reads a field's name, as its index. `None` for one that is to be passed over.
#[derive(Clone, Copy)]
struct Key {
    names: &'static SavedStruct,
    unknown: Unknown,
    /// The field that comes next if the file is in the struct's order.
    likely: usize,
}

impl<'de> DeserializeSeed<'de> for Key {
    type Value = Option<usize>;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Self::Value, D::Error> {
        from.deserialize_identifier(self)
    }
}

impl Visitor<'_> for Key {
    type Value = Option<usize>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the name of a field")
    }

    #[inline]
    fn visit_str<E: de::Error>(self, name: &str) -> Result<Self::Value, E> {
        match self.names.fields.get(self.likely) {
            Some(field) if field.name == name && matches!(field.kind, FieldKind::Value) => {
                Ok(Some(self.likely))
            }
            _ => self.search(name).map_err(E::custom),
        }
    }
}

impl Key {
    fn search(self, name: &str) -> Result<Option<usize>, String> {
        let found = named(self.names).find(|(_, it)| it.name == name || it.was.contains(&name));
        if found.is_some() || self.unknown == Unknown::Dropped || self.names.removed.contains(&name)
        {
            return Ok(found.map(|(index, _)| index));
        }
        let advice = advice(name, named(self.names).map(|(_, field)| field.name));
        Err(format!("`{}` has no saved field `{name}`; {advice}", self.names.name))
    }
}

struct Value<'a> {
    reader: &'a mut FieldReader,
    entity: &'a mut dyn SavedFields,
    field: &'static SavedField,
    index: usize,
}

impl<'de> DeserializeSeed<'de> for Value<'_> {
    type Value = ();

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        if let FieldKind::Part(names) = self.field.kind {
            let part =
                self.entity.saved_part_mut(self.index).expect("its kind says that it is one");
            return self.reader.read(names, part, from);
        }
        if let Some(number) = self.entity.saved_number_mut(self.index) {
            return number.read(from);
        }
        let mut from = <dyn erased_serde::Deserializer>::erase(from);
        self.entity.read_saved(self.index, &mut from).map_err(de::Error::custom)
    }
}
