//! Values that hooks reach by their type.

use std::any::{Any, TypeId, type_name};
use std::sync::Arc;

use crate::ForkError;
use crate::fork_error::without_modules;
use crate::type_map::TypeMap;

/// Copies a resource of one type.
type CopyFn = Arc<dyn Fn(&dyn Any) -> Option<Box<dyn Any + Send>> + Send + Sync>;

/// A resource, with what an error calls it.
struct Entry {
    value: Box<dyn Any + Send>,
    type_name: &'static str,
}

impl Entry {
    fn new<R: Any + Send>(value: Box<R>) -> Self {
        Self { value, type_name: type_name::<R>() }
    }
}

/// A world's resources: one value at most of each type.
#[derive(Default)]
pub(crate) struct Resources {
    entries: TypeMap<Entry>,
    /// For the types that a fork may copy, whether or not the world has one now.
    copiers: TypeMap<CopyFn>,
}

impl Resources {
    pub(crate) fn get<R: Any>(&self) -> Option<&R> {
        self.entries.get(&TypeId::of::<R>())?.value.downcast_ref()
    }

    pub(crate) fn get_mut<R: Any>(&mut self) -> Option<&mut R> {
        self.entries.get_mut(&TypeId::of::<R>())?.value.downcast_mut()
    }

    /// Gives back the `R` that was there.
    pub(crate) fn insert<R: Any + Send>(&mut self, resource: R) -> Option<R> {
        let old = self.entries.insert(TypeId::of::<R>(), Entry::new(Box::new(resource)))?;
        Some(*old.value.downcast().ok()?)
    }

    /// Leaves the resource in its box, so that lending it does not allocate.
    pub(crate) fn remove<R: Any>(&mut self) -> Option<Box<R>> {
        self.entries.remove(&TypeId::of::<R>())?.value.downcast().ok()
    }

    /// Puts a removed resource back, unless another `R` has been inserted meanwhile.
    pub(crate) fn put_back<R: Any + Send>(&mut self, resource: Box<R>) {
        self.entries.entry(TypeId::of::<R>()).or_insert(Entry::new(resource));
    }

    /// Has a fork get `copy` of the `R`.
    pub(crate) fn copy_on_fork<R: Any + Send>(&mut self, copy: fn(&R) -> R) {
        let copier: CopyFn = Arc::new(move |value| Some(Box::new(copy(value.downcast_ref()?))));
        self.copiers.insert(TypeId::of::<R>(), copier);
    }

    pub(crate) fn fork(&self) -> Result<Self, ForkError> {
        // By name, so that neither the error nor the order of the clones depends on a hash.
        let mut by_name: Vec<(&TypeId, &Entry)> = Vec::new();
        for (type_id, entry) in &self.entries {
            let index = by_name.partition_point(|(_, other)| other.type_name < entry.type_name);
            by_name.insert(index, (type_id, entry));
        }
        let mut entries = TypeMap::default();
        for (&type_id, &Entry { ref value, type_name }) in by_name {
            let Some(value) = self.copiers.get(&type_id).and_then(|copy| copy(&**value)) else {
                return Err(ForkError::Resource { resource: without_modules(type_name) });
            };
            entries.insert(type_id, Entry { value, type_name });
        }
        Ok(Self { entries, copiers: self.copiers.clone() })
    }
}
