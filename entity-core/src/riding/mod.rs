//! Entities that a vehicle carries, by their `#[on_ride]` hooks.
//!
//! The field that a hook names is the only record of a ride, so it syncs, rolls back and forks with
//! no help. The hook runs in each tick, and again on the values that are drawn, since on a client a
//! rider and its vehicle may be at different ticks.

mod hook;
mod order;
mod trial;

pub(crate) use hook::RideHook;
pub(crate) use order::Rides;
pub(crate) use trial::{seat_row, with_riders_seated};

use crate::state::Core;
use crate::storage::{WorldMut, WorldRef};

impl Core {
    /// Seats the riders that this side steps, or in a replay the predicted ones.
    pub(crate) fn seat_riders(&mut self, replaying: bool) {
        let mut rides = std::mem::take(&mut self.rides);
        let in_order = rides.find(WorldRef::new(self));
        #[cfg(feature = "tracing")]
        let _outside = crate::spans::leave_hook();
        for &ride in in_order {
            let is_whole_class = !replaying && self.steps_whole_class(ride.rider.class);
            if is_whole_class || self.is_predicted(ride.rider) {
                let hook = self.registry.class(ride.rider.class).ride_hooks()[ride.hook].clone();
                hook.seat(WorldMut::new(self), ride.rider);
            }
        }
        self.rides = rides;
    }
}
