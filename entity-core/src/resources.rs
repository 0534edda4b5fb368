//! Values that hooks reach by their type.

use std::any::{Any, TypeId};

use crate::type_map::TypeMap;

/// A world's resources: one value at most of each type.
#[derive(Default)]
pub(crate) struct Resources(TypeMap<Box<dyn Any + Send>>);

impl Resources {
    pub(crate) fn get<R: Any>(&self) -> Option<&R> {
        self.0.get(&TypeId::of::<R>())?.downcast_ref()
    }

    pub(crate) fn get_mut<R: Any>(&mut self) -> Option<&mut R> {
        self.0.get_mut(&TypeId::of::<R>())?.downcast_mut()
    }

    /// Gives back the `R` that was there.
    pub(crate) fn insert<R: Any + Send>(&mut self, resource: R) -> Option<R> {
        let old = self.0.insert(TypeId::of::<R>(), Box::new(resource))?;
        Some(*old.downcast().ok()?)
    }

    /// Leaves the resource in its box, so that lending it does not allocate.
    pub(crate) fn remove<R: Any>(&mut self) -> Option<Box<R>> {
        self.0.remove(&TypeId::of::<R>())?.downcast().ok()
    }

    /// Puts a removed resource back, unless another `R` has been inserted meanwhile.
    pub(crate) fn put_back<R: Any + Send>(&mut self, resource: Box<R>) {
        self.0.entry(TypeId::of::<R>()).or_insert(resource);
    }
}
