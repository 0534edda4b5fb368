//! Runs ride hooks outside a tick, and leaves the simulation as it was.

use std::sync::Arc;

use super::RideHook;
use super::order::Rides;
use crate::class::{FieldInfo, SavedField};
use crate::overlay::Displaced;
use crate::scope::Sealed;
use crate::storage::Place;
use crate::value::{FieldMask, Records, Row, RowMut};

/// Runs `draw` while every rider is seated where its vehicle is shown.
pub(crate) fn with_riders_seated<S: Sealed, R>(scope: &mut S, draw: impl FnOnce(&S) -> R) -> R {
    let mut rides = Rides::default();
    let rides = rides.find(scope.__world());
    let mut guard = scopeguard::guard((scope, Vec::<Real>::new()), |(scope, real)| {
        // Last first, since an entity may have two rides.
        real.into_iter().rev().for_each(|real| real.put_back(scope));
    });
    let (scope, real) = &mut *guard;
    for ride in rides {
        let registry = Arc::clone(&scope.__world().core.registry);
        let class = registry.class(ride.rider.class);
        let fields = &class.info().fields;
        let settable: FieldMask = fields.iter().map(is_settable).collect();
        let mut unseated = Records::new(class.shape(), 1);
        let Some(cell) = scope.__world().cell(ride.rider) else { continue };
        if cell.write_row(unseated.row_mut(0), settable.selection()).is_none() {
            continue;
        }

        real.push(Real::rollback_fields(*scope, ride.rider));
        let mut seated = unseated.clone();
        let hooks = &class.ride_hooks()[ride.hook..=ride.hook];
        try_hooks(*scope, ride.rider, hooks, seated.row_mut(0), settable);
        // The other fields stay the real ones, with whatever in them is not synced.
        let is_set = |field: &FieldInfo| field.of(seated.row(0)) != field.of(unseated.row(0));
        let set = fields.iter().map(is_set).collect();
        real.push(Real::synced_fields(*scope, ride.rider, seated.row(0), set));
    }
    draw(scope)
}

/// Changes `row` as the entity's ride hooks would if it had those values. False if it has no such hook.
pub(crate) fn seat_row(scope: &mut impl Sealed, rider: Place, row: RowMut<'_>) -> bool {
    let registry = Arc::clone(&scope.__world().core.registry);
    let class = registry.class(rider.class);
    if class.ride_hooks().is_empty() {
        return false;
    }
    let real = Real::rollback_fields(scope, rider);
    let mut scope = scopeguard::guard(scope, |scope| real.put_back(scope));
    let settable = class.info().fields.iter().map(is_settable).collect();
    try_hooks(*scope, rider, class.ride_hooks(), row, settable);
    true
}

/// Whether a ride hook may set a synced field. A bag is left out, since copying it for every frame
/// would cost more than all the rest.
fn is_settable(field: &FieldInfo) -> bool {
    field.interpolated || field.lists.is_empty()
}

/// Runs `hooks` on an entity whose `fields` are those of `row`, and writes the result to `row`.
fn try_hooks(
    scope: &mut impl Sealed,
    rider: Place,
    hooks: &[RideHook],
    row: RowMut<'_>,
    fields: FieldMask,
) {
    let real = Real::synced_fields(scope, rider, row.as_row(), fields.clone());
    let mut scope = scopeguard::guard(scope, |scope| real.put_back(scope));
    for hook in hooks {
        hook.seat(scope.__world_mut(), rider);
    }
    if let Some(cell) = scope.__world().cell(rider) {
        cell.write_row(row, fields.selection());
    }
}

/// Real values of a rider, while it holds others.
enum Real {
    Synced(Displaced),
    Rollback(Place, Vec<SavedField>),
}

impl Real {
    /// Gives the rider's `fields` the values in `row`.
    fn synced_fields(
        scope: &mut impl Sealed,
        rider: Place,
        row: Row<'_>,
        fields: FieldMask,
    ) -> Self {
        let mut displaced = Displaced::new(fields);
        displaced.show(scope, rider, row, None);
        Self::Synced(displaced)
    }

    fn rollback_fields(scope: &mut impl Sealed, rider: Place) -> Self {
        let registry = Arc::clone(&scope.__world().core.registry);
        let mut saved = Vec::new();
        if let Some(entity) = scope.__world_mut().cell(rider).and_then(|cell| cell.entity_mut()) {
            let fields = registry.class(rider.class).rollback_fields();
            saved.extend(fields.iter().filter_map(|field| field.save(entity)));
        }
        Self::Rollback(rider, saved)
    }

    fn put_back(self, scope: &mut impl Sealed) {
        match self {
            Self::Synced(displaced) => displaced.put_back(scope),
            Self::Rollback(rider, saved) => {
                let registry = Arc::clone(&scope.__world().core.registry);
                let entity = scope.__world_mut().cell(rider).and_then(|cell| cell.entity_mut());
                let Some(entity) = entity else { return };
                for (field, saved) in
                    registry.class(rider.class).rollback_fields().iter().zip(&saved)
                {
                    field.restore(entity, saved);
                }
            }
        }
    }
}
