//! Finds entities by class or by trait, through one set of operations.

use std::any::TypeId;
use std::sync::Arc;

use super::cast::Cast;
use super::{AnyEntity, ClassId, Entity};
use crate::scope::Sealed;
use crate::state::Core;
use crate::storage::{self, Place, WorldMut, WorldRef};
use crate::{Ctx, EntityId, EntityRef};

/// What an [`EntityRef`] can point to: a class, or `dyn Trait` for a trait marked `#[entity]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither an entity class nor an entity trait",
    label = "entities cannot be looked up as this",
    note = "add `#[entity]` to the definition of the struct or trait"
)]
pub trait Kind: 'static {
    // The defaults serve traits; classes have faster ways below.

    #[doc(hidden)]
    fn kind_includes(core: &Core, class: ClassId) -> bool {
        cast_to::<Self>(core, class).is_some()
    }

    #[doc(hidden)]
    fn kind_get(world: WorldRef<'_>, place: Place) -> Option<&Self> {
        cast_to::<Self>(world.core, place.class)?.apply(world.cell(place)?.entity()?)
    }

    #[doc(hidden)]
    #[inline]
    fn kind_find(world: WorldRef<'_>, id: EntityId) -> Option<&Self> {
        Self::kind_get(world, world.core.place(id)?)
    }

    #[doc(hidden)]
    fn kind_get_mut(world: WorldMut<'_>, place: Place) -> Option<&mut Self> {
        let cast = Arc::clone(cast_to::<Self>(world.core, place.class)?);
        world.core.entities.table_mut(place.class).mark_dirty(place.cell);
        cast.apply_mut(world.cell(place)?.entity_mut()?)
    }

    #[doc(hidden)]
    fn kind_with<R>(
        world: WorldMut<'_>,
        place: Place,
        method: impl FnOnce(&mut Self, &mut Ctx<'_, Self>) -> R,
    ) -> Option<R> {
        let cast = Arc::clone(cast_to::<Self>(world.core, place.class)?);
        let lend = world.core.registry.class(place.class).lend;
        // `lend` takes a closure that it could call twice, and that gives nothing back.
        let mut method = Some(method);
        let mut result = None;
        lend(world, place, &mut |entity, world| {
            if let (Some(entity), Some(method)) = (cast.apply_mut(entity), method.take()) {
                result = Some(method(entity, &mut Ctx::new(world, place.id)));
            }
        });
        result
    }

    #[doc(hidden)]
    fn kind_iter<S: Sealed>(scope: &S) -> impl Iterator<Item = (EntityRef<Self>, &Self)> {
        let world = scope.__world();
        world.core.creation_order::<Self>().into_iter().filter_map(move |id| {
            Some((EntityRef::from_id(id), Self::kind_get(world, world.core.place(id)?)?))
        })
    }

    #[doc(hidden)]
    fn kind_iter_mut<S: Sealed>(
        scope: &mut S,
    ) -> impl Iterator<Item = (EntityRef<Self>, &mut Self)> {
        let WorldMut { core, mut neighbors } = scope.__world_mut();
        let (slots, tables) = core.entities.slots_and_tables_mut();
        let mut found = Vec::new();
        for table in tables {
            let class = table.class();
            let Some(cast) = core.registry.class(class).casts.get::<Self>() else { continue };
            let neighbors = neighbors.take_if(|neighbors| neighbors.class() == class);
            found.extend(table.living_mut(neighbors).filter_map(|(id, entity)| {
                Some((EntityRef::from_id(id), cast.apply_mut(entity)?))
            }));
        }
        found.sort_by_key(|(entity, _)| slots.serial(entity.id()));
        found.into_iter()
    }

    /// Visits the entities that are alive now, while `visit` changes the world.
    #[doc(hidden)]
    fn kind_visit<S: Sealed>(scope: &mut S, mut visit: impl FnMut(&mut S, EntityId)) {
        let ids = scope.__world().core.creation_order::<Self>();
        ids.into_iter().for_each(|id| visit(scope, id));
    }
}

impl Kind for dyn AnyEntity {}

#[diagnostic::do_not_recommend]
impl<T: Entity> Kind for T {
    fn kind_includes(core: &Core, class: ClassId) -> bool {
        core.registry.class(class).entity_type() == TypeId::of::<T>()
    }

    #[inline]
    fn kind_get(world: WorldRef<'_>, place: Place) -> Option<&Self> {
        world.entity(place)
    }

    #[inline]
    fn kind_find(world: WorldRef<'_>, id: EntityId) -> Option<&Self> {
        world.find(id)
    }

    #[inline]
    fn kind_get_mut(world: WorldMut<'_>, place: Place) -> Option<&mut Self> {
        world.typed_cell(place)?.as_mut()
    }

    #[inline]
    fn kind_with<R>(
        world: WorldMut<'_>,
        place: Place,
        method: impl FnOnce(&mut Self, &mut Ctx<'_, Self>) -> R,
    ) -> Option<R> {
        storage::lend_with_ctx(world, place, method)
    }

    fn kind_iter<S: Sealed>(scope: &S) -> impl Iterator<Item = (EntityRef<Self>, &Self)> {
        scope.__iter_source::<T>().entities()
    }

    fn kind_iter_mut<S: Sealed>(
        scope: &mut S,
    ) -> impl Iterator<Item = (EntityRef<Self>, &mut Self)> {
        scope.__iter_mut_source::<T>().entities()
    }

    fn kind_visit<S: Sealed>(scope: &mut S, mut visit: impl FnMut(&mut S, EntityId)) {
        let Some(class) = scope.__world().core.registry.id_of::<T>() else { return };
        for cell in 0..scope.__world().core.entities.table(class).cell_count() {
            if let Some(id) = scope.__world().core.entities.table(class).living_id_at(cell) {
                visit(scope, id);
            }
        }
    }
}

/// `None` if the class does not implement the trait `D`.
fn cast_to<D: ?Sized + 'static>(core: &Core, class: ClassId) -> Option<&Arc<Cast<D>>> {
    core.registry.class(class).casts.get()
}
