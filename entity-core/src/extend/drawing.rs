//! Deciding what [`Scope::interpolated`](crate::Scope::interpolated) shows.

use std::any::Any;

use super::{Records, RowMut};
use crate::value::FieldMask;
use crate::{EntityId, World};

/// A resource that knows where the server's entities should be drawn.
pub trait Sampler: Any {
    /// Turns `row`, an entity's interpolated fields, into those to draw. False leaves it as it is.
    fn sample(&self, id: EntityId, row: RowMut<'_>) -> bool;
}

/// Makes [`Scope::interpolated`](crate::Scope::interpolated) ask the resource `R` about the entities that this client does not step ahead.
pub fn set_sampler<R: Sampler>(world: &mut World) {
    world.core.interpolation.set_sampler(|core, id, row| {
        core.resources.get::<R>().is_some_and(|sampler| sampler.sample(id, row))
    });
}

/// Makes [`Scope::interpolated`](crate::Scope::interpolated) show every entity to the resource `R` last, after it has been blended
/// or [sampled](set_sampler).
///
/// For this project's crates alone, and no promise.
#[doc(hidden)]
pub fn set_adjuster<R: Sampler>(world: &mut World) {
    world.core.interpolation.set_adjuster(|core, id, row| {
        core.resources.get::<R>().is_some_and(|adjuster| adjuster.sample(id, row))
    });
}

/// A row with the interpolated fields that an entity would be drawn with now, were it riding
/// nothing. `None` if it is gone or has no such field, or if this world has never been drawn.
///
/// For this project's crates alone, and no promise.
#[doc(hidden)]
pub fn drawn(world: &World, id: EntityId) -> Option<Records> {
    let core = &world.core;
    let place = core.living_place(id)?;
    let class = core.registry.class(place.class);
    let fields: FieldMask = class.info().fields.iter().map(|field| field.interpolated).collect();
    if fields.selects_none() || !core.interpolation.is_started() {
        return None;
    }
    let mut values = Records::new(class.shape(), 1);
    let entity = core.entities.table(place.class).cell(place.cell)?;
    entity.write_row(values.row_mut(0), fields.selection())?;
    core.blend(place, values.row_mut(0), &mut Vec::new());
    Some(values)
}
