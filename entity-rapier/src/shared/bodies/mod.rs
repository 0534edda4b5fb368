//! The bodies that members have attached, each kept equal to a transform field of its entity.

mod body;
mod finite;
mod rates;
mod travel;

use std::collections::{BTreeMap, HashMap};

use entity_core::World;

use super::LOG_TARGET;
use super::field::describe;
use super::joints::place_links;
use super::members::MemberId;
use super::prune::take_stale;
use super::rapier::prelude::{MultibodyLinkId, PhysicsWorld, RigidBodyHandle};
use body::Body;
pub(super) use body::NewBody;
pub(super) use rates::Rates;

/// The bodies of one member.
#[derive(Clone, Default)]
struct Owned {
    /// In the order of attachment. Game code may have removed some from Rapier since.
    bodies: Vec<Body>,
    /// Whether the member has teleported since the last step.
    has_teleported: bool,
    /// Whether a number that is not finite has been reported. Its cause may recur in every step.
    is_reported: bool,
}

/// Every attached body, and which member it belongs to.
#[derive(Clone, Default)]
pub(super) struct Bodies {
    by_member: BTreeMap<MemberId, Owned>,
    owners: HashMap<RigidBodyHandle, MemberId>,
    /// The members that had a position-based kinematic body in the last step, or have got one since.
    with_targets: Vec<MemberId>,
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
        let bodies = &mut self.by_member.entry(owner).or_default().bodies;
        for stale in take_stale(bodies, |body| !rapier.bodies.contains(body.handle())) {
            self.owners.remove(&stale.handle());
        }
        let body = bodies.push_mut(Body::insert(rapier, new, is_remote));
        self.owners.insert(body.handle(), owner);
        if body.has_target() && self.with_targets.last() != Some(&owner) {
            self.with_targets.push(owner);
        }
        body.handle()
    }

    /// Takes a member's bodies out of Rapier.
    pub(super) fn release(&mut self, rapier: &mut PhysicsWorld, owner: MemberId) {
        for body in self.by_member.remove(&owner).unwrap_or_default().bodies {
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
        let mut handles = self.by_member.get(&owner)?.bodies.iter().map(Body::handle);
        handles.find(|&handle| rapier.bodies.contains(handle))
    }

    /// Has a member's kinematic bodies jump to their targets in the next step.
    pub(super) fn note_teleport(&mut self, owner: MemberId) {
        if let Some(owned) = self.by_member.get_mut(&owner) {
            owned.has_teleported = true;
        }
    }

    /// Says how many times a second a body's target moves. Nothing happens if no member has the body.
    pub(super) fn set_target_rate(&mut self, handle: RigidBodyHandle, hz: f64) {
        if let Some(body) = self.find_mut(handle) {
            body.set_target_rate(hz);
        }
    }

    pub(super) fn has_targets(&self) -> bool {
        !self.with_targets.is_empty()
    }

    /// Puts the targets that have moved since the last call down to a runner of this rate.
    pub(super) fn note_writes(
        &mut self,
        rapier: &PhysicsWorld,
        world: &mut World,
        runner_hz: Option<f64>,
    ) {
        for member in &self.with_targets {
            let Some(owned) = self.by_member.get_mut(member) else { continue };
            for body in &mut owned.bodies {
                body.note_write(rapier, world, runner_hz);
            }
        }
    }

    /// Moves the bodies whose fields were written, by game code or by the network. Gives the members
    /// that a teleport has moved, in the order of their ids.
    pub(super) fn before_step(
        &mut self,
        rapier: &mut PhysicsWorld,
        world: &mut World,
        rates: Rates,
    ) -> Vec<MemberId> {
        let mut teleported = Vec::new();
        let mut placed_links = Vec::new();
        self.with_targets.clear();
        for (&member, owned) in &mut self.by_member {
            let has_teleported = std::mem::take(&mut owned.has_teleported);
            let mut has_moved = false;
            for body in &mut owned.bodies {
                if body.before_step(rapier, world, rates, has_teleported) {
                    has_moved = true;
                    placed_links.extend(rapier.multibody_joints.rigid_body_link(body.handle()));
                }
            }
            if owned.bodies.iter().any(Body::has_target) {
                self.with_targets.push(member);
            }
            if has_teleported && has_moved {
                teleported.push(member);
            }
        }
        placed_links.dedup_by_key(|link: &mut MultibodyLinkId| link.multibody);
        for link in placed_links {
            place_links(rapier, link.multibody);
        }
        teleported
    }

    /// Writes the fields whose bodies have moved, but never one that belongs to a server.
    pub(super) fn after_step(&mut self, rapier: &mut PhysicsWorld, world: &mut World) {
        for handle in rapier.quarantine().bodies().to_vec() {
            if let Some(body) = self.find_mut(handle) {
                body.leave_quarantine(rapier);
            }
        }
        for owned in self.by_member.values_mut() {
            for body in &mut owned.bodies {
                body.after_step(rapier, world);
                if let Some(fault) = body.fault()
                    && !std::mem::replace(&mut owned.is_reported, true)
                {
                    let entity = describe(world, body.entity());
                    log::warn!(target: LOG_TARGET, "{entity} {}", fault.explanation());
                }
            }
        }
    }

    fn find_mut(&mut self, handle: RigidBodyHandle) -> Option<&mut Body> {
        let owned = self.by_member.get_mut(self.owners.get(&handle)?)?;
        owned.bodies.iter_mut().find(|body| body.handle() == handle)
    }
}
