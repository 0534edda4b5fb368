//! Finds entities as a `D` that many classes can be cast to: a trait, or a part.

use std::sync::Arc;

use super::cast::Cast;
use super::{ClassId, Entity, is_part};
use crate::state::Core;
use crate::storage::{ClassTable, Place, Serial, WorldMut, WorldRef};
use crate::{Ctx, EntityRef};

/// `None` if the class is no `D`.
fn cast_to<D: ?Sized + 'static>(core: &Core, class: ClassId) -> Option<&Arc<Cast<D>>> {
    core.registry.class(class).casts.get()
}

pub(super) fn includes<D: ?Sized + 'static>(core: &Core, class: ClassId) -> bool {
    cast_to::<D>(core, class).is_some()
}

pub(super) fn get<D: ?Sized + 'static>(world: WorldRef<'_>, place: Place) -> Option<&D> {
    cast_to::<D>(world.core, place.class)?.apply(world.cell(place)?.entity()?)
}

pub(super) fn get_mut<D: ?Sized + 'static>(world: WorldMut<'_>, place: Place) -> Option<&mut D> {
    let cast = Arc::clone(cast_to::<D>(world.core, place.class)?);
    world.core.entities.table_mut(place.class).mark_dirty(place.cell);
    cast.apply_mut(world.cell(place)?.entity_mut()?)
}

/// A class or a part as `&mut`, for a caller that only reads. It does not make the entity dirty.
pub(crate) fn peek_mut<T: Entity>(core: &mut Core, place: Place) -> Option<&mut T> {
    let entity = core.entities.table_mut(place.class).cell_mut(place.cell)?.entity_mut()?;
    if is_part::<T>() {
        core.registry.class(place.class).casts.get::<T>()?.apply_mut(entity)
    } else {
        entity.downcast_mut()
    }
}

pub(super) fn with<D: ?Sized + 'static, R>(
    world: WorldMut<'_>,
    place: Place,
    method: impl FnOnce(&mut D, &mut Ctx<'_, D>) -> R,
) -> Option<R> {
    let cast = Arc::clone(cast_to::<D>(world.core, place.class)?);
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

/// How far a walk over one class has come.
struct Cursor<'a, D: ?Sized> {
    table: &'a ClassTable,
    cast: &'a Cast<D>,
    /// The next living entity.
    place: Place,
    serial: Serial,
}

impl<'a, D: ?Sized> Cursor<'a, D> {
    /// At the first living entity from the cell `from` on, if there is one.
    #[inline]
    fn new(core: &Core, table: &'a ClassTable, cast: &'a Cast<D>, from: usize) -> Option<Self> {
        let mut cells = from..table.cell_count();
        let (cell, id) = cells.find_map(|cell| Some((cell, table.living_id_at(cell)?)))?;
        let place = Place { id, class: table.class(), cell: cell as u32 };
        Some(Self { table, cast, place, serial: core.entities.serial(id) })
    }
}

/// Merges the classes' columns, each of which is in creation order already.
pub(super) fn iter<D: ?Sized + 'static>(
    world: WorldRef<'_>,
) -> impl Iterator<Item = (EntityRef<D>, &D)> {
    let core = world.core;
    let start = |table| Cursor::new(core, table, cast_to::<D>(core, ClassTable::class(table))?, 0);
    let mut cursors: Vec<_> = core.entities.tables().iter().filter_map(start).collect();
    std::iter::from_fn(move || {
        loop {
            let oldest = (0..cursors.len()).min_by_key(|&index| cursors[index].serial)?;
            let Cursor { table, cast, place, .. } = cursors[oldest];
            match Cursor::new(core, table, cast, place.cell as usize + 1) {
                Some(next) => cursors[oldest] = next,
                None => drop(cursors.swap_remove(oldest)),
            }
            if let Some(found) = world.cell(place).and_then(|cell| cast.apply(cell.entity()?)) {
                return Some((EntityRef::from_id(place.id), found));
            }
        }
    })
}

pub(super) fn iter_mut<D: ?Sized + 'static>(
    world: WorldMut<'_>,
) -> impl Iterator<Item = (EntityRef<D>, &mut D)> {
    let WorldMut { core, mut neighbors } = world;
    let (slots, tables) = core.entities.slots_and_tables_mut();
    let mut found = Vec::new();
    for table in tables {
        let class = table.class();
        let Some(cast) = core.registry.class(class).casts.get::<D>() else { continue };
        let neighbors = neighbors.take_if(|neighbors| neighbors.class() == class);
        found.extend(
            table
                .living_mut(neighbors)
                .filter_map(|(id, entity)| Some((EntityRef::from_id(id), cast.apply_mut(entity)?))),
        );
    }
    found.sort_by_key(|(entity, _)| slots.serial(entity.id()));
    found.into_iter()
}
