//! Copying an entity's fields out and back in.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use super::{FieldInfo, Records, Row, RowMut, Shape};
use crate::class::{RollbackField, SavedField};
use crate::overlay::Sampled;
use crate::storage::{DirtyReader, Place, WorldMut};
use crate::value::{FieldSelection, Reader, Writer};
use crate::{Entity, EntityId, EntityRef, Identity, Scope, World};

/// Writes an entity's selected synced fields over `row`, and tells whether that changed it. `None`
/// if the entity is gone or running.
pub fn capture(scope: &impl Scope, id: EntityId, row: RowMut<'_>, fields: &[bool]) -> Option<bool> {
    let world = scope.__world();
    world.cell(world.core.place(id)?)?.write_row(row, FieldSelection::from_argument(fields))
}

/// Sets an entity's selected synced fields from `row`, which is no change for [`changed`] or for
/// change hooks. False if the entity is gone or running, or the row is malformed.
///
/// [`changed`]: super::changed
#[inline]
pub fn restore(scope: &mut impl Scope, id: EntityId, row: Row<'_>, fields: &[bool]) -> bool {
    let world = scope.__world_mut();
    world.core.place(id).and_then(|place| read_fields(world, place, row, fields)).is_some()
}

/// Sets an entity's selected fields, and puts the timers among them on the right clock.
#[inline]
pub(super) fn read_fields(
    world: WorldMut<'_>,
    place: Place,
    row: Row<'_>,
    fields: &[bool],
) -> Option<()> {
    let fields = FieldSelection::from_argument(fields);
    if world.core.registry.class(place.class).syncs_timers() {
        world.core.entities.table_mut(place.class).mark_dirty_for(DirtyReader::Timers, place.cell);
    }
    if !world.core.predicts_timers_of(place) {
        return world.cell(place)?.read_row(row, fields);
    }
    let registry = Arc::clone(&world.core.registry);
    let all = &registry.class(place.class).info().fields;
    world.cell(place)?.read_with(Reader::new(row).select(fields).of_predicted(all))
}

/// [`Scope::get_mut`] for a caller that only reads, such as through an accessor that takes `&mut`.
/// It is no change for [`changed`], for change hooks or for timers, so those may miss a write.
///
/// [`changed`]: super::changed
pub fn peek_mut<T: Entity>(world: &mut World, entity: EntityRef<T>) -> Option<&mut T> {
    let place = world.core.place(entity.id())?;
    crate::class::peek_mut(&mut world.core, place)
}

/// Runs the constructor of a `T` at `id`, without adding it to the world. `None` if `T` is not registered.
pub fn construct<T: Entity>(scope: &impl Scope, id: EntityId) -> Option<T> {
    let core = scope.__world().core;
    Some(T::construct(Identity { id, class: core.registry.id_of::<T>()?, side: core.side() }))
}

/// An entity's synced fields, as one row of its class's `shape`.
pub fn values_of<T: Entity>(entity: &T, shape: Shape) -> Records {
    let mut values = Records::new(shape, 1);
    T::write_fields(entity, &mut Writer::storing(values.row_mut(0)));
    values
}

/// Clones of an entity's `#[rollback]` fields.
#[derive(Default)]
pub struct RollbackFields(Vec<SavedField>);

impl fmt::Debug for RollbackFields {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RollbackFields").finish_non_exhaustive()
    }
}

/// Clones an entity's `#[rollback]` fields.
pub fn save_rollback(scope: &mut impl Scope, id: EntityId) -> RollbackFields {
    let Some((fields, entity)) = rollback_fields(scope, id) else {
        return RollbackFields::default();
    };
    RollbackFields(fields.iter().filter_map(|field| field.save(entity)).collect())
}

/// [`save_rollback`] into the memory of what that gave for the same entity.
///
/// For this project's crates alone, and no promise.
#[doc(hidden)]
pub fn save_rollback_again(scope: &mut impl Scope, id: EntityId, saved: &mut RollbackFields) {
    match rollback_fields(scope, id) {
        Some((fields, entity)) if fields.len() == saved.0.len() => {
            for (field, saved) in fields.iter().zip(&mut saved.0) {
                field.save_again(entity, saved);
            }
        }
        _ => *saved = save_rollback(scope, id),
    }
}

/// Sets an entity's `#[rollback]` fields to what [`save_rollback`] gave.
pub fn restore_rollback(scope: &mut impl Scope, id: EntityId, saved: &RollbackFields) {
    if let Some((fields, entity)) = rollback_fields(scope, id) {
        for (field, saved) in fields.iter().zip(&saved.0) {
            field.restore(entity, saved);
        }
    }
    let core = scope.__world_mut().core;
    if let Some(place) = core.place(id) {
        core.entities.table_mut(place.class).mark_dirty_for(DirtyReader::Timers, place.cell);
    }
}

/// The `#[rollback]` fields of a class.
type RollbackAccessors = [Box<dyn RollbackField>];

/// An entity with the fields of its class. `None` if it is gone or running.
fn rollback_fields(
    scope: &mut impl Scope,
    id: EntityId,
) -> Option<(&RollbackAccessors, &mut dyn Any)> {
    let WorldMut { core, neighbors } = scope.__world_mut();
    let place = core.place(id)?;
    let in_column = core.entities.table_mut(place.class).cell_mut(place.cell);
    let cell = in_column.or_else(|| neighbors?.cell_mut(place.cell))?;
    Some((core.registry.class(place.class).rollback_fields(), cell.entity_mut()?))
}

/// Runs `look` while entities show other values, and then puts the real ones back.
///
/// `sample` gets the resource `H` and each entity that has `selected` fields, with a row that holds
/// those fields. It overwrites them and gives true, or gives false to leave the entity alone.
pub fn overlay<S: Scope, H: Any, R>(
    scope: &mut S,
    selected: fn(&FieldInfo) -> bool,
    mut sample: impl FnMut(&H, EntityId, RowMut<'_>) -> bool,
    look: impl FnOnce(&S) -> R,
) -> R {
    crate::overlay::overlay(
        scope,
        selected,
        |core, place, row| {
            Sampled::present_if(core.resources.get().is_some_and(|it| sample(it, place.id, row)))
        },
        |scope| look(scope),
    )
}

/// [`overlay`] for the `#[sync(rewind)]` fields. `sample` gives the tick that its values are of, and
/// the [`Timer`](crate::Timer)s among them read as they did in that tick.
///
/// For this project's crates alone, and no promise.
#[doc(hidden)]
pub fn rewind<S: Scope, H: Any, R>(
    scope: &mut S,
    mut sample: impl FnMut(&H, EntityId, RowMut<'_>) -> Option<u64>,
    look: impl FnOnce(&S) -> R,
) -> R {
    crate::overlay::overlay(
        scope,
        |field| field.rewind,
        |core, place, row| {
            let tick = core.resources.get().and_then(|source| sample(source, place.id, row));
            tick.map_or(Sampled::Nothing, Sampled::AsOf)
        },
        |scope| look(scope),
    )
}
