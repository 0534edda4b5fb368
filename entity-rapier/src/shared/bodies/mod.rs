//! The bodies that members have attached, each kept equal to a transform field of its entity.

mod body;
mod finite;
mod travel;

use std::collections::{BTreeMap, HashMap};

use entity_core::World;

use super::members::MemberId;
use super::prune::take_stale;
use super::rapier::prelude::{PhysicsWorld, RigidBodyHandle};
use body::Body;
pub(super) use body::NewBody;
pub(super) use travel::Rates;

/// Every attached body, and which member it belongs to.
#[derive(Clone, Default)]
pub(super) struct Bodies {
    /// In the order of attachment. Game code may have removed some from Rapier since.
    by_member: BTreeMap<MemberId, Vec<Body>>,
    owners: HashMap<RigidBodyHandle, MemberId>,
}

impl Bodies {
    /// Puts a body into Rapier. `is_remote` is whether a server simulates its owner.
    pub(super) fn attach(
        &mut self,
        rapier: &mut PhysicsWorld,
        owner: MemberId,
        is_remote: bool,
        new: NewBody,
    ) -> RigidBodyHandle {
        let bodies = self.by_member.entry(owner).or_default();
        for stale in take_stale(bodies, |body| !rapier.bodies.contains(body.handle())) {
            self.owners.remove(&stale.handle());
        }
        let handle = bodies.push_mut(Body::insert(rapier, new, is_remote)).handle();
        self.owners.insert(handle, owner);
        handle
    }

    /// Takes a member's bodies out of Rapier.
    pub(super) fn release(&mut self, rapier: &mut PhysicsWorld, owner: MemberId) {
        for body in self.by_member.remove(&owner).unwrap_or_default() {
            self.owners.remove(&body.handle());
            rapier.remove_body(body.handle());
        }
    }

    /// The member that attached a body.
    pub(super) fn owner(&self, body: RigidBodyHandle) -> Option<MemberId> {
        self.owners.get(&body).copied()
    }

    /// The first of a member's bodies that is still in Rapier.
    pub(super) fn first_of(
        &self,
        rapier: &PhysicsWorld,
        owner: MemberId,
    ) -> Option<RigidBodyHandle> {
        let mut handles = self.by_member.get(&owner)?.iter().map(Body::handle);
        handles.find(|&handle| rapier.bodies.contains(handle))
    }

    /// Has a member's kinematic bodies jump to their targets in the next step.
    pub(super) fn note_teleport(&mut self, owner: MemberId) {
        self.by_member.get_mut(&owner).into_iter().flatten().for_each(Body::note_teleport);
    }

    /// Moves the bodies whose fields were written, by game code or by the network.
    pub(super) fn before_step(
        &mut self,
        rapier: &mut PhysicsWorld,
        world: &mut World,
        rates: Rates,
    ) {
        for body in self.by_member.values_mut().flatten() {
            body.before_step(rapier, world, rates);
        }
    }

    /// Writes the fields whose bodies have moved, but never one that belongs to a server.
    pub(super) fn after_step(&mut self, rapier: &mut PhysicsWorld, world: &mut World) {
        for handle in rapier.quarantine().bodies().to_vec() {
            if let Some(body) = self.find_mut(handle) {
                body.leave_quarantine(rapier, world);
            }
        }
        for body in self.by_member.values_mut().flatten() {
            body.after_step(rapier, world);
        }
    }

    fn find_mut(&mut self, handle: RigidBodyHandle) -> Option<&mut Body> {
        let bodies = self.by_member.get_mut(self.owners.get(&handle)?)?;
        bodies.iter_mut().find(|body| body.handle() == handle)
    }
}
