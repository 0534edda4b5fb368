//! Where a part sits in a class.

use std::any::TypeId;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

/// A struct within a class: one of its parts at any depth, or the class itself.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Member {
    pub(crate) type_id: TypeId,
    /// The struct's name.
    pub(crate) name: &'static str,
    /// The fields that lead to it, such as `body.health`. Empty for the class itself.
    pub(crate) path: &'static str,
}

impl Member {
    /// The `T` at `path`. Its generated code gives it its name.
    pub(super) fn new<T: 'static>(path: &'static str) -> Self {
        Self { type_id: TypeId::of::<T>(), name: "", path }
    }

    pub(crate) fn is_part(&self) -> bool {
        !self.path.is_empty()
    }

    /// Whether this is `other`, or holds it at any depth.
    pub(super) fn contains(&self, other: &Self) -> bool {
        self.path == other.path || self.localize(other.path).is_some()
    }

    /// What the class calls this struct's field or method `name`.
    pub(crate) fn qualify(&self, name: &'static str) -> &'static str {
        if self.is_part() { intern(format!("{}.{name}", self.path)) } else { name }
    }

    /// Undoes [`qualify`](Self::qualify). `None` for a name outside of this struct.
    pub(crate) fn localize(&self, name: &'static str) -> Option<&'static str> {
        if self.is_part() { name.strip_prefix(self.path)?.strip_prefix('.') } else { Some(name) }
    }
}

/// A [`Member`], with its share of the class's synced fields.
#[derive(Clone, Debug)]
pub(crate) struct MemberFields {
    pub(crate) member: Member,
    /// Indices into [`ClassInfo::fields`](super::ClassInfo::fields).
    pub(crate) fields: Range<usize>,
}

/// Keeps each name once for the life of the process, however many worlds are built.
fn intern(name: String) -> &'static str {
    static SORTED_NAMES: Mutex<Vec<&'static str>> = Mutex::new(Vec::new());
    let mut names = SORTED_NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    let index = names.partition_point(|&known| known < name.as_str());
    if names.get(index) != Some(&name.as_str()) {
        names.insert(index, name.leak());
    }
    names[index]
}
