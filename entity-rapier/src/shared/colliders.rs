//! The colliders that members have attached.

use std::collections::{BTreeMap, HashMap};

use super::members::MemberId;
use super::prune::take_stale;
use super::rapier::prelude::{ActiveCollisionTypes, ActiveEvents, Collider, ColliderHandle};
use super::rapier::prelude::{PhysicsWorld, RigidBodyHandle};

/// Every attached collider, and which member it belongs to.
#[derive(Clone, Default)]
pub(super) struct Colliders {
    /// In the order of attachment. Game code may have removed some from Rapier since.
    by_member: BTreeMap<MemberId, Vec<ColliderHandle>>,
    owners: HashMap<ColliderHandle, MemberId>,
}

impl Colliders {
    /// Puts a collider into Rapier. If `body` is gone, nothing is added and the handle is invalid.
    pub(super) fn attach(
        &mut self,
        rapier: &mut PhysicsWorld,
        owner: MemberId,
        mut collider: Collider,
        body: Option<RigidBodyHandle>,
    ) -> ColliderHandle {
        if body.is_some_and(|body| !rapier.bodies.contains(body)) {
            return ColliderHandle::invalid();
        }
        turn_events_on(&mut collider);
        let handle = rapier.insert_collider(collider, body);
        show_to_queries(rapier, handle);

        let handles = self.by_member.entry(owner).or_default();
        for stale in take_stale(handles, |&handle| !rapier.colliders.contains(handle)) {
            self.owners.remove(&stale);
        }
        handles.push(handle);
        self.owners.insert(handle, owner);
        handle
    }

    /// Takes a member's colliders out of Rapier.
    pub(super) fn release(&mut self, rapier: &mut PhysicsWorld, owner: MemberId) {
        for handle in self.by_member.remove(&owner).unwrap_or_default() {
            self.owners.remove(&handle);
            rapier.remove_collider(handle);
        }
    }

    /// The member that attached a collider.
    pub(super) fn owner(&self, collider: ColliderHandle) -> Option<MemberId> {
        self.owners.get(&collider).copied()
    }
}

/// By default Rapier reports no contacts, and looks for none unless one of the bodies is dynamic.
fn turn_events_on(collider: &mut Collider) {
    collider.set_active_events(collider.active_events() | ActiveEvents::COLLISION_EVENTS);
    if collider.active_collision_types() == ActiveCollisionTypes::default() {
        let any_that_move = ActiveCollisionTypes::all() - ActiveCollisionTypes::FIXED_FIXED;
        collider.set_active_collision_types(any_that_move);
    }
}

/// Queries search the broad phase, which Rapier would not tell of a new collider until it steps.
fn show_to_queries(rapier: &mut PhysicsWorld, handle: ColliderHandle) {
    let collider = &rapier.colliders[handle];
    let body_is_enabled = collider.parent().is_none_or(|body| rapier.bodies[body].is_enabled());
    let bounds = collider.compute_broad_phase_aabb(&rapier.integration_parameters, &rapier.bodies);
    let is_finite = bounds.mins.is_finite() && bounds.maxs.is_finite();
    if collider.is_enabled() && body_is_enabled && is_finite {
        rapier.broad_phase.set_aabb(&rapier.integration_parameters, handle, bounds);
    }
}
