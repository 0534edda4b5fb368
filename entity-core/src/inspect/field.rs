//! One field of an inspected entity.

/// A field of a class or of a part. It prints as its value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Field {
    /// Its name, which in a tuple struct is its position.
    pub name: &'static str,
    /// Its name after those of the parts that it is in, such as `body.health`.
    pub path: &'static str,
    /// Its type, as the struct spells it.
    pub type_name: &'static str,
    /// What its attributes make of it.
    pub role: Role,
    /// What it holds.
    pub value: Value,
}

/// What a field's attributes make of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Role {
    /// It is neither synced nor rolled back.
    Plain,
    /// It has `#[sync]`.
    Synced,
    /// It has `#[rollback]`.
    Rollback,
    /// It has `#[part]`.
    Part,
}

/// What a field holds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Value {
    /// What its `Debug` wrote.
    Text(String),
    /// The fields of the part that it is.
    Part(Vec<Field>),
    /// Its type has no `Debug`, or that failed, or `#[repr(packed)]` forbids a reference to it.
    Opaque,
    /// A hook or a call of `with` has the entity as `&mut`, so only that can read it: see
    /// [`Ctx::inspect_self`](crate::Ctx::inspect_self).
    Running,
}

pub(super) fn flatten<'a>(fields: &'a [Field], all: &mut Vec<&'a Field>) {
    for field in fields {
        all.push(field);
        if let Value::Part(inner) = &field.value {
            flatten(inner, all);
        }
    }
}
