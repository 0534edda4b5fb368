//! The rides of a tick, by which riders and vehicles bring each other into view.

use entity_core::{World, extend};

use crate::server::snapshot::{EntityRecord, EntityTable};

/// One entity in another's vehicle.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ride {
    pub(super) rider: EntityRecord,
    pub(super) vehicle: EntityRecord,
}

/// Makes `rides` those of the entities that the snapshot has, each vehicle's own before its riders'.
pub(super) fn find(world: &mut World, entities: &EntityTable, rides: &mut Vec<Ride>) {
    rides.clear();
    extend::rides(world, |rider, vehicle| {
        if let (Some(&rider), Some(&vehicle)) = (entities.get(rider), entities.get(vehicle)) {
            rides.push(Ride { rider, vehicle });
        }
    });
}
