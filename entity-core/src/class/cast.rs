//! Sees an entity of a class that is known only at run time as one of its traits or parts.

use std::any::{Any, TypeId, type_name};
use std::sync::Arc;

use super::Kind;
use super::lens::Lens;
use super::member::Member;
use crate::type_map::TypeMap;

/// Downcasts an entity to its class, and then finds the `D` in it.
type CastRef<D> = Box<dyn Fn(&dyn Any) -> Option<&D> + Send + Sync>;

/// [`CastRef`], for writing.
type CastMut<D> = Box<dyn Fn(&mut dyn Any) -> Option<&mut D> + Send + Sync>;

/// Turns an entity of one class into a `D`, which is a `dyn Trait` or a part.
pub(super) struct Cast<D: ?Sized> {
    by_ref: CastRef<D>,
    by_mut: CastMut<D>,
    /// The struct whose `impl` it uses.
    source: Member,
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
pub(super) struct Casts {
    by_target: TypeMap<Box<dyn Any + Send + Sync>>,
    pub(super) conflict: Option<Conflict>,
}

/// A trait that two parts of a class implement, when nothing that holds both does.
#[derive(Clone, Copy)]
pub(super) struct Conflict {
    pub(super) name: &'static str,
    /// The fields that lead to the two.
    pub(super) paths: [&'static str; 2],
}

impl Casts {
    /// Adds the cast to `D` by way of the `T` that `lens` leads to, which is `source`.
    pub(super) fn add<T: 'static, D: Kind + ?Sized>(
        &mut self,
        lens: impl Lens<T>,
        source: Member,
        by_ref: fn(&T) -> &D,
        by_mut: fn(&mut T) -> &mut D,
    ) {
        self.insert(Cast::<D> {
            by_ref: Box::new(move |entity| Some(by_ref(lens.get(entity.downcast_ref()?)))),
            by_mut: Box::new(move |entity| Some(by_mut(lens.get_mut(entity.downcast_mut()?)))),
            source,
        });
    }

    /// Adds a cast, and those to its supertraits. A struct's come before those of its parts, and win.
    fn insert<D: Kind + ?Sized>(&mut self, cast: Cast<D>) {
        match self.get::<D>().map(|earlier| earlier.source) {
            None => {
                let cast = Arc::new(cast);
                self.by_target.insert(TypeId::of::<D>(), Box::new(Arc::clone(&cast)));
                D::kind_supertraits(&mut Supertraits { casts: self, cast });
            }
            Some(earlier) if earlier.contains(&cast.source) => {}
            Some(earlier) => {
                let name = type_name::<D>().rsplit("::").next().unwrap_or_default();
                let paths = [earlier.path, cast.source.path];
                self.conflict.get_or_insert(Conflict { name, paths });
            }
        }
    }

    #[cfg(feature = "serde")]
    pub(super) fn has(&self, target: TypeId) -> bool {
        self.by_target.contains_key(&target)
    }

    pub(super) fn get<D: ?Sized + 'static>(&self) -> Option<&Arc<Cast<D>>> {
        self.by_target.get(&TypeId::of::<D>())?.downcast_ref()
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
            source: self.cast.source,
        });
    }
}
