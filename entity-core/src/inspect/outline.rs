//! What a world remembers of a struct's fields, to read them without knowing its type.

use std::any::{Any, TypeId};
use std::fmt::{self, Write};

use super::{Field, Role, Value};
use crate::__private::DeclaredField;
use crate::class::{Entity, Holds, Member};

/// Finds a part in the struct that holds it.
type Reach = fn(&dyn Any) -> Option<&dyn Any>;

/// The fields of a class or a part.
pub(crate) struct Outline {
    type_id: TypeId,
    declared: &'static [DeclaredField],
    /// The path of each of those.
    paths: Vec<&'static str>,
    /// Writes the field at an index.
    show: fn(&dyn Any, usize, &mut fmt::Formatter<'_>) -> fmt::Result,
    /// One for each field that is a part.
    parts: Vec<(Reach, Outline)>,
}

impl Outline {
    /// Of the `T` that is `member`, as yet without its parts.
    pub(crate) fn of<T: Entity>(member: Member) -> Self {
        fn show<T: Entity>(it: &dyn Any, index: usize, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            let Some(it) = it.downcast_ref() else { return Err(fmt::Error) };
            T::__show_field(it, index, f)
        }
        Self::new(member, T::__FIELDS, show::<T>)
    }

    fn new(
        member: Member,
        declared: &'static [DeclaredField],
        show: fn(&dyn Any, usize, &mut fmt::Formatter<'_>) -> fmt::Result,
    ) -> Self {
        let mut paths = Vec::new();
        for (name, ..) in declared {
            paths.push(member.qualify(name));
        }
        Self { type_id: member.type_id, declared, paths, show, parts: Vec::new() }
    }

    /// Adds the next part of this struct, which is a `T`.
    pub(crate) fn add_part<T: Holds<P>, P: Entity>(&mut self, part: Outline) {
        fn reach<T: Holds<P>, P: Entity>(holder: &dyn Any) -> Option<&dyn Any> {
            Some(holder.downcast_ref::<T>()?.part())
        }
        self.parts.push((reach::<T, P>, part));
    }

    /// The fields of `value`. Where that is `None`, `borrowed` stands in for the struct of its type.
    pub(super) fn read(&self, value: Option<&dyn Any>, borrowed: Option<&dyn Any>) -> Vec<Field> {
        let value = value.or(borrowed.filter(|&it| it.type_id() == self.type_id));
        let mut parts = self.parts.iter();
        let mut fields = Vec::new();
        for (index, &(name, type_name, role)) in self.declared.iter().enumerate() {
            let part = if role == Role::Part { parts.next() } else { None };
            let value = match (part, value) {
                (Some((reach, part)), _) => Value::Part(part.read(value.and_then(reach), borrowed)),
                (None, Some(value)) => self.text_of(value, index),
                (None, None) => Value::Running,
            };
            fields.push(Field { name, path: self.paths[index], type_name, role, value });
        }
        fields
    }

    fn text_of(&self, value: &dyn Any, index: usize) -> Value {
        let mut text = String::new();
        match write!(text, "{}", fmt::from_fn(|f| (self.show)(value, index, f))) {
            Ok(()) => Value::Text(text),
            Err(fmt::Error) => Value::Opaque,
        }
    }
}
