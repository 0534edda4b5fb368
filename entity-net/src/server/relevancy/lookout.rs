//! Settles one client's view at a time, from what is known for all of them.

use super::Relevancy;
use super::followers::Followers;
use super::radius::Search;
use super::rides::Ride;
use super::viewer::Viewer;
use crate::peer::ClientId;
use crate::server::snapshot::{EntityRecord, EntityTable, Positions, Snapshot};

/// An entity that comes into a client's view, or leaves it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::server) struct Crossing {
    /// Those that leave sort first, so that the client never holds more than it should see.
    pub(in crate::server) enters: bool,
    serial: u64,
    pub(in crate::server) index: u32,
}

/// What a [`Lookout`] works in.
#[derive(Debug, Default)]
pub(in crate::server) struct LookoutMemory {
    search: Search,
    followers: Followers,
}

/// Answers for one client at a time. Each thread has its own.
pub(in crate::server) struct Lookout<'a> {
    pub(in crate::server) relevancy: &'a Relevancy,
    pub(in crate::server) memory: &'a mut LookoutMemory,
}

impl Lookout<'_> {
    /// Settles one client's view of the entities from before this tick, and lists those that enter
    /// or leave it in the order to tell it. A client that `is_joining` has every entity checked.
    pub(in crate::server) fn update_view(
        &mut self,
        snapshot: &Snapshot,
        client: ClientId,
        viewer: &mut Viewer,
        is_joining: bool,
        crossings: &mut Vec<Crossing>,
    ) {
        let (entities, changes) = (snapshot.entities(), snapshot.changes());
        if self.relevancy.is_active {
            self.memory.followers.clear();
            self.memory.search.renew(&self.relevancy.radius, &self.relevancy.grid, viewer);
            self.bring_along(entities, client, viewer);
            viewer.to_check.extend(changes.old_parents().keys());
            viewer.to_check.extend(changes.old_owners().keys());
            viewer.to_check.extend(changes.dead());
        }
        if is_joining {
            viewer.has_joined = true;
            viewer.to_check = (0..entities.index_count()).rev().collect();
        }
        crossings.clear();
        while let Some(index) = viewer.to_check.pop() {
            let Some(record) = entities.at(index).filter(|it| !changes.spawned(it)) else {
                continue;
            };
            if record.seat.is_some() {
                let is_known = viewer.knows(index);
                let is_too_late = record.is_dead && !is_known;
                if is_too_late || self.sees(entities, client, viewer, record) == is_known {
                    continue;
                }
                viewer.set_known(index, !is_known);
                crossings.push(Crossing { enters: !is_known, serial: record.serial, index });
            }
            if !is_joining {
                viewer.to_check.extend(entities.children_at(index));
            }
        }
        if is_joining {
            viewer.to_check.shrink_to_fit();
        }
        crossings.sort_unstable();
    }

    /// Finds what the client sees because of a ride, and has it check all that this may change.
    fn bring_along(&mut self, entities: &EntityTable, client: ClientId, viewer: &mut Viewer) {
        viewer.restart_brought_along(|index| {
            // A rider's end is seen by all who saw it ride.
            entities.at(index).is_some_and(|record| record.is_dead)
        });
        // The rides are in order, so a second round is needed only where they meet through parents.
        loop {
            let before = viewer.brought_along_count();
            self.bring_vehicles(entities, client, viewer);
            self.bring_riders(entities, client, viewer);
            let has_seats = self
                .relevancy
                .rides
                .iter()
                .any(|ride| self.relevancy.follows_parent(&ride.vehicle));
            if !has_seats || viewer.brought_along_count() == before {
                break;
            }
        }
    }

    /// Brings what the client's entities ride, and what that rides or is a seat of.
    fn bring_vehicles(&mut self, entities: &EntityTable, client: ClientId, viewer: &mut Viewer) {
        for Ride { rider, vehicle } in self.relevancy.rides.iter().rev() {
            if rider.owner != Some(client) && !viewer.is_carrier(rider.id.index()) {
                continue;
            }
            let mut next = Some(vehicle);
            while let Some(record) = next {
                viewer.bring_carrier(record.id.index());
                next = entities.parent_of(record).filter(|_| self.relevancy.follows_parent(record));
            }
        }
        self.memory.followers.clear();
    }

    fn bring_riders(&mut self, entities: &EntityTable, client: ClientId, viewer: &mut Viewer) {
        for Ride { rider, vehicle } in &self.relevancy.rides {
            if self.sees(entities, client, viewer, vehicle) {
                viewer.bring_along(rider.id.index());
                // Its children may have been asked about already.
                self.memory.followers.clear();
            }
        }
    }

    /// Whether the client whose view was [updated](Self::update_view) last should see an entity.
    #[inline]
    pub(in crate::server) fn sees(
        &mut self,
        entities: &EntityTable,
        client: ClientId,
        viewer: &Viewer,
        record: &EntityRecord,
    ) -> bool {
        !self.relevancy.is_active || self.ask_up_the_family(entities, client, viewer, record)
    }

    fn ask_up_the_family<'a>(
        &mut self,
        entities: &'a EntityTable,
        client: ClientId,
        viewer: &Viewer,
        mut record: &'a EntityRecord,
    ) -> bool {
        let answer = loop {
            if let Some(answer) = self.own_answer(entities, client, viewer, record) {
                break answer;
            }
            let Some(parent) = entities.parent_of(record) else { break true };
            if let Some(answer) = self.memory.followers.answer(record.id.index()) {
                break answer;
            }
            self.memory.followers.ask(record.id.index());
            record = parent;
        };
        self.memory.followers.settle(answer);
        answer
    }

    /// Whether the client sees an entity. `None` if that depends on its parent.
    #[inline]
    fn own_answer(
        &mut self,
        entities: &EntityTable,
        client: ClientId,
        viewer: &Viewer,
        record: &EntityRecord,
    ) -> Option<bool> {
        let index = record.id.index();
        if record.owner == Some(client) {
            return Some(true);
        }
        if self.relevancy.is_refused(viewer, record) {
            return Some(false);
        }
        if viewer.is_brought_along(index) {
            return Some(!self.relevancy.is_refused_with_family(entities, client, viewer, record));
        }
        if !self.relevancy.class_has_one(record.class()) {
            return None;
        }
        let (Relevancy { grid, radius, .. }, search) = (self.relevancy, &mut self.memory.search);
        Some(grid.position(index).is_some_and(|at| search.contains(radius, viewer, index, at)))
    }
}
