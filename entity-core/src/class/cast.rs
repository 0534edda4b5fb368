//! Sees an entity of a class that is known only at run time as one of its traits or parts.

use std::any::{Any, TypeId};
use std::sync::Arc;

use super::Kind;
use super::lens::Lens;
use crate::type_map::TypeMap;

/// Downcasts an entity to its class, and then finds the `D` in it.
type CastRef<D> = Box<dyn Fn(&dyn Any) -> Option<&D> + Send + Sync>;

/// [`CastRef`], for writing.
type CastMut<D> = Box<dyn Fn(&mut dyn Any) -> Option<&mut D> + Send + Sync>;

/// Turns an entity of one class into a `D`, which is a `dyn Trait` or a part.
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

/// The casts of one class: an `Arc<Cast<D>>` for each trait or part `D` that it has.
#[derive(Default)]
pub(super) struct Casts(TypeMap<Box<dyn Any + Send + Sync>>);

impl Casts {
    /// Adds the cast to `D` by way of the `T` that `lens` leads to.
    pub(super) fn add<T: 'static, D: Kind + ?Sized>(
        &mut self,
        lens: impl Lens<T>,
        by_ref: fn(&T) -> &D,
        by_mut: fn(&mut T) -> &mut D,
    ) {
        self.insert(Cast::<D> {
            by_ref: Box::new(move |entity| Some(by_ref(lens.get(entity.downcast_ref()?)))),
            by_mut: Box::new(move |entity| Some(by_mut(lens.get_mut(entity.downcast_mut()?)))),
        });
    }

    /// Adds a cast, and those to its supertraits. Of two casts to one trait, the first stays.
    fn insert<D: Kind + ?Sized>(&mut self, cast: Cast<D>) {
        if self.get::<D>().is_none() {
            let cast = Arc::new(cast);
            self.0.insert(TypeId::of::<D>(), Box::new(Arc::clone(&cast)));
            D::kind_supertraits(&mut Supertraits { casts: self, cast });
        }
    }

    pub(super) fn get<D: ?Sized + 'static>(&self) -> Option<&Arc<Cast<D>>> {
        self.0.get(&TypeId::of::<D>())?.downcast_ref()
    }
}

/// Collects the `#[entity]` supertraits of `D`, for a class that implements it.
#[expect(missing_debug_implementations, reason = "only generated code sees it")]
pub struct Supertraits<'a, D: ?Sized> {
    casts: &'a mut Casts,
    cast: Arc<Cast<D>>,
}

impl<D: ?Sized + 'static> Supertraits<'_, D> {
    pub(crate) fn add<S: Kind + ?Sized>(
        &mut self,
        by_ref: fn(&D) -> &S,
        by_mut: fn(&mut D) -> &mut S,
    ) {
        let (shared, exclusive) = (Arc::clone(&self.cast), Arc::clone(&self.cast));
        self.casts.insert(Cast::<S> {
            by_ref: Box::new(move |entity| shared.apply(entity).map(by_ref)),
            by_mut: Box::new(move |entity| exclusive.apply_mut(entity).map(by_mut)),
        });
    }
}
