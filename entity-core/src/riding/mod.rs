//! Entities that a vehicle carries, by their `#[on_ride]` hooks.
//!
//! The field that a hook names is the only record of a ride, so it syncs, rolls back and forks with
//! no help. The hook runs in each tick, and again on the values that are drawn, since on a client a
//! rider and its vehicle may be at different ticks.

mod hook;
mod order;

pub(crate) use hook::RideHook;
use order::Ride;
pub(crate) use order::Rides;

use crate::overlay::keeping_values;
use crate::scope::Sealed;
use crate::state::Core;
use crate::storage::{Place, WorldMut, WorldRef};
use crate::value::{FieldSelection, RowMut};

impl Core {
    /// Seats the riders that this side steps, or in a replay the predicted ones.
    pub(crate) fn seat_riders(&mut self, replaying: bool) {
        let mut rides = std::mem::take(&mut self.rides);
        for &ride in rides.find(WorldRef::new(self)) {
            let is_whole_class = !replaying && self.steps_whole_class(ride.rider.class);
            if is_whole_class || self.is_predicted(ride.rider) {
                seat(WorldMut::new(self), ride);
            }
        }
        self.rides = rides;
    }
}

/// Runs `draw` while every rider is seated where its vehicle is shown.
pub(crate) fn with_riders_seated<S: Sealed, R>(scope: &mut S, draw: impl FnOnce(&S) -> R) -> R {
    let mut rides = Rides::default();
    let rides = rides.find(scope.__world());
    keeping_values(scope, rides.iter().map(|ride| ride.rider), |scope| {
        for &ride in rides {
            seat(scope.__world_mut(), ride);
        }
        draw(scope)
    })
}

/// Changes `row` as the entity's ride hooks would if it had those values. `None` if it has no such
/// hook, or the row is malformed.
pub(crate) fn seat_row(scope: &mut impl Sealed, rider: Place, row: RowMut<'_>) -> Option<()> {
    let hooks = scope.__world().core.registry.class(rider.class).ride_hooks().to_vec();
    if hooks.is_empty() {
        return None;
    }
    keeping_values(scope, [rider], |scope| {
        scope.__world_mut().cell(rider)?.read_row(row.as_row(), FieldSelection::All)?;
        for hook in hooks {
            hook.seat(scope.__world_mut(), rider);
        }
        scope.__world().cell(rider)?.write_row(row, FieldSelection::All)?;
        Some(())
    })
}

fn seat(world: WorldMut<'_>, ride: Ride) {
    let hook = world.core.registry.class(ride.rider.class).ride_hooks()[ride.hook].clone();
    hook.seat(world, ride.rider);
}
