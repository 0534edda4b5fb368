//! Finds who rides what, with each vehicle seated before those that ride it.

use crate::EntityId;
use crate::storage::{Place, WorldRef};

/// An entity whose field names a living vehicle.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ride {
    pub(crate) rider: Place,
    pub(crate) vehicle: EntityId,
    /// The index among the ride hooks of the rider's class.
    pub(super) hook: usize,
}

/// The rides of one moment. It is kept between ticks for its memory.
#[derive(Debug, Default)]
pub(crate) struct Rides {
    ordered: Vec<Ride>,
    /// By rider, each with whether the search for the order has reached it.
    found: Vec<(Ride, bool)>,
    /// The rides that wait for their vehicles', each for the next.
    waiting: Vec<Ride>,
}

impl Rides {
    /// Looks at every entity that has a ride hook, and gives the rides in the order to seat them.
    pub(crate) fn find(&mut self, world: WorldRef<'_>) -> &[Ride] {
        self.collect(world);
        self.put_in_order();
        &self.ordered
    }

    fn collect(&mut self, world: WorldRef<'_>) {
        self.found.clear();
        let core = world.core;
        for (table, class) in core.entities.tables().iter().zip(core.registry.classes()) {
            for (hook, code) in class.ride_hooks().iter().enumerate() {
                for cell in 0..table.cell_count() {
                    let Some(id) = table.living_id_at(cell) else { continue };
                    let rider = Place { id, class: table.class(), cell: cell as u32 };
                    if let Some(entity) = world.cell(rider).and_then(|cell| cell.entity())
                        && let Some(named) = code.vehicle(entity)
                        && let Some(vehicle) = core.living_place(named)
                    {
                        self.found.push((Ride { rider, vehicle: vehicle.id, hook }, false));
                    }
                }
            }
        }
        self.found.sort_unstable_by_key(|(ride, _)| (ride.rider.id, ride.hook));
    }

    /// A search in depth, with no recursion. A circle of riders is cut where the search entered it.
    fn put_in_order(&mut self) {
        self.ordered.clear();
        for start in 0..self.found.len() {
            self.reach(start);
            while let Some(&ride) = self.waiting.last() {
                match self.unreached_ride_of(ride.vehicle) {
                    Some(index) => self.reach(index),
                    None => self.ordered.extend(self.waiting.pop()),
                }
            }
        }
    }

    fn reach(&mut self, index: usize) {
        let (ride, is_reached) = &mut self.found[index];
        if !*is_reached {
            *is_reached = true;
            self.waiting.push(*ride);
        }
    }

    fn unreached_ride_of(&self, rider: EntityId) -> Option<usize> {
        let first = self.found.partition_point(|(ride, _)| ride.rider.id < rider);
        let mut rides = self.found[first..].iter().take_while(|(ride, _)| ride.rider.id == rider);
        Some(first + rides.position(|&(_, is_reached)| !is_reached)?)
    }
}
