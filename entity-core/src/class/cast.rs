//! Sees an entity of a class that is known only at run time as one of its traits.

use std::any::{Any, TypeId};
use std::sync::Arc;

use super::Entity;
use crate::type_map::TypeMap;

/// Downcasts an entity to its class, and then coerces it to `D`.
type CastRef<D> = Box<dyn Fn(&dyn Any) -> Option<&D> + Send + Sync>;

/// [`CastRef`], for writing.
type CastMut<D> = Box<dyn Fn(&mut dyn Any) -> Option<&mut D> + Send + Sync>;

/// Turns an entity of one class into a `D`, which is a `dyn Trait`.
pub(super) struct Cast<D: ?Sized> {
    by_ref: CastRef<D>,
    by_mut: CastMut<D>,
}

impl<D: ?Sized> Cast<D> {
    /// `None` if the entity is of another class.
    pub(super) fn apply<'a>(&self, entity: &'a dyn Any) -> Option<&'a D> {
        (self.by_ref)(entity)
    }

    pub(super) fn apply_mut<'a>(&self, entity: &'a mut dyn Any) -> Option<&'a mut D> {
        (self.by_mut)(entity)
    }
}

/// The casts of one class: an `Arc<Cast<D>>` for each trait `D` that it implements.
#[derive(Default)]
pub(super) struct Casts(TypeMap<Box<dyn Any + Send + Sync>>);

impl Casts {
    pub(super) fn add<T: Entity, D: ?Sized + 'static>(
        &mut self,
        by_ref: fn(&T) -> &D,
        by_mut: fn(&mut T) -> &mut D,
    ) {
        let cast = Cast::<D> {
            by_ref: Box::new(move |entity| entity.downcast_ref().map(by_ref)),
            by_mut: Box::new(move |entity| entity.downcast_mut().map(by_mut)),
        };
        self.0.insert(TypeId::of::<D>(), Box::new(Arc::new(cast)));
    }

    pub(super) fn get<D: ?Sized + 'static>(&self) -> Option<&Arc<Cast<D>>> {
        self.0.get(&TypeId::of::<D>())?.downcast_ref()
    }
}
