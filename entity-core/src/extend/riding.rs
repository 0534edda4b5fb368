//! Who rides what, by the `#[on_ride]` hooks.

use super::RowMut;
use crate::riding::seat_row;
use crate::storage::WorldRef;
use crate::{EntityId, World};

/// Calls `visit` with each rider and its living vehicle, after the rides of that vehicle itself.
///
/// For this project's crates alone, and no promise.
#[doc(hidden)]
pub fn rides(world: &mut World, mut visit: impl FnMut(EntityId, EntityId)) {
    let mut rides = std::mem::take(&mut world.core.rides);
    for ride in rides.find(WorldRef::new(&world.core)) {
        visit(ride.rider.id, ride.vehicle);
    }
    world.core.rides = rides;
}

/// Changes `row` as an entity's ride hooks would if it had those values. The entity stays as it is.
/// False if it is gone or has no such hook.
///
/// For this project's crates alone, and no promise.
#[doc(hidden)]
pub fn seat(world: &mut World, id: EntityId, row: RowMut<'_>) -> bool {
    let place = world.core.living_place(id);
    place.is_some_and(|place| seat_row(world, place, row))
}
