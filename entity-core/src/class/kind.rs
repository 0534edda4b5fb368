//! Finds entities by class, by part or by trait, through one set of operations.

use std::any::TypeId;

use super::{AnyEntity, ClassId, Entity, Form, Supertraits, by_cast, is_part};
use crate::scope::Sealed;
use crate::state::Core;
use crate::storage::{self, Place, WorldMut, WorldRef};
use crate::{Ctx, EntityId, EntityRef};

/// What an [`EntityRef`] can point to: a class, a part, or `dyn Trait` for a trait marked `#[entity]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither an entity class nor an entity trait",
    label = "entities cannot be looked up as this",
    note = "add `#[entity]` to the definition of the struct or trait"
)]
pub trait Kind: 'static {
    // The defaults serve traits; classes have faster ways below.

    #[doc(hidden)]
    fn kind_includes(core: &Core, class: ClassId) -> bool {
        by_cast::includes::<Self>(core, class)
    }

    #[doc(hidden)]
    fn kind_get(world: WorldRef<'_>, place: Place) -> Option<&Self> {
        by_cast::get(world, place)
    }

    #[doc(hidden)]
    #[inline]
    fn kind_find(world: WorldRef<'_>, id: EntityId) -> Option<&Self> {
        Self::kind_get(world, world.core.place(id)?)
    }

    #[doc(hidden)]
    fn kind_get_mut(world: WorldMut<'_>, place: Place) -> Option<&mut Self> {
        by_cast::get_mut(world, place)
    }

    #[doc(hidden)]
    fn kind_with<R>(
        world: WorldMut<'_>,
        place: Place,
        method: impl FnOnce(&mut Self, &mut Ctx<'_, Self>) -> R,
    ) -> Option<R> {
        by_cast::with(world, place, method)
    }

    #[doc(hidden)]
    fn kind_iter<S: Sealed>(scope: &S) -> impl Iterator<Item = (EntityRef<Self>, &Self)> {
        by_cast::iter(scope.__world())
    }

    #[doc(hidden)]
    fn kind_iter_mut<S: Sealed>(
        scope: &mut S,
    ) -> impl Iterator<Item = (EntityRef<Self>, &mut Self)> {
        by_cast::iter_mut(scope.__world_mut())
    }

    /// Visits the entities that are alive now, while `visit` changes the world.
    #[doc(hidden)]
    fn kind_visit<S: Sealed>(scope: &mut S, visit: impl FnMut(&mut S, EntityId)) {
        visit_oldest_first::<Self, S>(scope, visit);
    }

    /// Names the `#[entity]` traits that this one extends.
    #[doc(hidden)]
    fn kind_supertraits(_: &mut Supertraits<'_, Self>) {}
}

impl Kind for dyn AnyEntity {}

#[diagnostic::do_not_recommend]
impl<T: Entity> Kind for T {
    fn kind_includes(core: &Core, class: ClassId) -> bool {
        if is_part::<T>() {
            return by_cast::includes::<T>(core, class);
        }
        core.registry.class(class).entity_type() == TypeId::of::<T>()
    }

    #[inline]
    fn kind_get(world: WorldRef<'_>, place: Place) -> Option<&Self> {
        if is_part::<T>() { by_cast::get(world, place) } else { world.entity(place) }
    }

    #[inline]
    fn kind_find(world: WorldRef<'_>, id: EntityId) -> Option<&Self> {
        if is_part::<T>() { by_cast::get(world, world.core.place(id)?) } else { world.find(id) }
    }

    #[inline]
    fn kind_get_mut(world: WorldMut<'_>, place: Place) -> Option<&mut Self> {
        if is_part::<T>() {
            by_cast::get_mut(world, place)
        } else {
            world.typed_cell(place)?.as_mut()
        }
    }

    #[inline]
    fn kind_with<R>(
        world: WorldMut<'_>,
        place: Place,
        method: impl FnOnce(&mut Self, &mut Ctx<'_, Self>) -> R,
    ) -> Option<R> {
        if is_part::<T>() {
            by_cast::with(world, place, method)
        } else {
            storage::lend_with_ctx(world, place, method)
        }
    }

    fn kind_iter<S: Sealed>(scope: &S) -> impl Iterator<Item = (EntityRef<Self>, &Self)> {
        T::Form::iter(scope)
    }

    fn kind_iter_mut<S: Sealed>(
        scope: &mut S,
    ) -> impl Iterator<Item = (EntityRef<Self>, &mut Self)> {
        T::Form::iter_mut(scope)
    }

    fn kind_visit<S: Sealed>(scope: &mut S, visit: impl FnMut(&mut S, EntityId)) {
        if is_part::<T>() {
            return visit_oldest_first::<T, S>(scope, visit);
        }
        if let Some(class) = scope.__world().core.registry.id_of::<T>() {
            visit_class(scope, class, visit);
        }
    }
}

pub(crate) fn visit_class<S: Sealed>(
    scope: &mut S,
    class: ClassId,
    mut visit: impl FnMut(&mut S, EntityId),
) {
    let table = scope.__world().core.entities.tables().get(class.index());
    for cell in 0..table.map_or(0, |table| table.cell_count()) {
        if let Some(id) = scope.__world().core.entities.table(class).living_id_at(cell) {
            visit(scope, id);
        }
    }
}

fn visit_oldest_first<K: Kind + ?Sized, S: Sealed>(
    scope: &mut S,
    mut visit: impl FnMut(&mut S, EntityId),
) {
    let ids = scope.__world().core.creation_order::<K>();
    ids.into_iter().for_each(|id| visit(scope, id));
}
