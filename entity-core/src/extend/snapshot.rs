//! Copying an entity's fields out and back in.

use std::any::Any;
use std::fmt;

use super::{FieldInfo, Records, Row, RowMut, Shape};
use crate::class::Rollback;
use crate::storage::Access;
use crate::value::Writer;
use crate::{Entity, EntityId, Identity, Scope, smoothing};

/// Writes an entity's selected synced fields over `row`, and tells whether that changed it. `None`
/// if the entity is gone or running.
pub fn capture(scope: &impl Scope, id: EntityId, row: RowMut<'_>, fields: &[bool]) -> Option<bool> {
    let view = scope.__view();
    view.cell(view.core.slots.place(id)?)?.write(row, fields)
}

/// Sets an entity's selected synced fields from `row`, which is no change for [`changed`] or for
/// change hooks. False if the entity is gone or running, or the row is malformed.
///
/// [`changed`]: super::changed
#[inline]
pub fn restore(scope: &mut impl Scope, id: EntityId, row: Row<'_>, fields: &[bool]) -> bool {
    let access = scope.__access();
    let cell = access.core.slots.place(id).and_then(|place| access.cell(place));
    cell.and_then(|cell| cell.read(row, fields)).is_some()
}

/// Runs the constructor of a `T` at `id`, without adding it to the world. `None` if `T` is not registered.
pub fn construct<T: Entity>(scope: &impl Scope, id: EntityId) -> Option<T> {
    let core = scope.__view().core;
    Some(T::construct(Identity { id, class: core.class_of::<T>()?, side: core.side }))
}

/// An entity's synced fields, as one row of its class's `shape`.
pub fn values_of<T: Entity>(entity: &T, shape: Shape) -> Records {
    let mut values = Records::new(shape, 1);
    T::write_fields(entity, &mut Writer::storing(values.row_mut(0)));
    values
}

/// Clones of an entity's `#[rollback]` fields.
#[derive(Default)]
pub struct RollbackFields(Vec<Box<dyn Any + Send>>);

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
    RollbackFields(fields.iter().filter_map(|field| (field.save)(entity)).collect())
}

/// Sets an entity's `#[rollback]` fields to what [`save_rollback`] gave.
pub fn restore_rollback(scope: &mut impl Scope, id: EntityId, saved: &RollbackFields) {
    if let Some((fields, entity)) = rollback_fields(scope, id) {
        fields.iter().zip(&saved.0).for_each(|(field, saved)| (field.restore)(entity, saved));
    }
}

fn rollback_fields(scope: &mut impl Scope, id: EntityId) -> Option<(&[Rollback], &mut dyn Any)> {
    let Access { core, split } = scope.__access();
    let place = core.slots.place(id)?;
    let class = core.class_mut(place.class);
    let cell = class.column.cell_mut(place.row).or_else(|| split?.cell_mut(place.row))?;
    Some((&class.rollback, cell.entity_mut()?))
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
    smoothing::overlay(
        scope,
        selected,
        |core, place, row| core.resource().is_some_and(|source| sample(source, place.id, row)),
        look,
    )
}
