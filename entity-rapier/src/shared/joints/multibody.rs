//! The multibody joints that members have attached.

use std::collections::{BTreeMap, HashMap};

use super::super::members::MemberId;
use super::super::prune::take_stale;
use super::super::rapier::prelude::{GenericJoint, MultibodyIndex, MultibodyJointHandle};
use super::super::rapier::prelude::{PhysicsWorld, RigidBodyHandle};

/// Why a joint is left out.
pub(crate) enum Refusal {
    /// It would have given a link two parents, or closed a loop.
    NotATree,
    /// Rapier would panic in its next step.
    LinkIsNotDynamic,
}

/// A joint, by its bodies. Its handle is only that of the child, which a later joint may have too.
#[derive(Clone, Copy)]
struct Link {
    parent: RigidBodyHandle,
    child: RigidBodyHandle,
}

impl Link {
    fn handle(self, rapier: &PhysicsWorld) -> Option<MultibodyJointHandle> {
        let (handle, _, link) = rapier.multibody_joints.joint_between(self.parent, self.child)?;
        (link.rigid_body_handle() == self.child).then_some(handle)
    }
}

/// Every attached multibody joint, by the member that it belongs to.
#[derive(Clone, Default)]
pub(crate) struct MultibodyJoints {
    /// In the order of attachment. Some may have left Rapier since.
    by_member: BTreeMap<MemberId, Vec<Link>>,
    /// Who last joined each child to a parent.
    owners: HashMap<RigidBodyHandle, MemberId>,
}

impl MultibodyJoints {
    /// Puts a joint into Rapier, between two bodies that are there.
    pub(crate) fn attach(
        &mut self,
        rapier: &mut PhysicsWorld,
        owner: MemberId,
        joint: GenericJoint,
        [parent, child]: [RigidBodyHandle; 2],
    ) -> Result<MultibodyJointHandle, Refusal> {
        // Rapier refuses these too, but only after it has made the parent a multibody of its own.
        let has_parent =
            rapier.multibody_joints.rigid_body_link(child).is_some_and(|link| link.id != 0);
        if has_parent || parent == child {
            return Err(Refusal::NotATree);
        }
        if !rapier.bodies[child].is_dynamic() {
            return Err(Refusal::LinkIsNotDynamic);
        }
        let links = self.by_member.entry(owner).or_default();
        for stale in take_stale(links, |link| link.handle(rapier).is_none()) {
            if rapier.multibody_joints.rigid_body_link(stale.child).is_none() {
                self.owners.remove(&stale.child);
            }
        }
        let handle =
            rapier.insert_multibody_joint(parent, child, joint).ok_or(Refusal::NotATree)?;
        links.push(Link { parent, child });
        self.owners.insert(child, owner);
        Ok(handle)
    }

    /// Takes a member's joints out of Rapier.
    pub(crate) fn release(&mut self, rapier: &mut PhysicsWorld, owner: MemberId) {
        // The last first: each removal rebuilds what is left, and leaves are the cheapest.
        for link in self.by_member.remove(&owner).unwrap_or_default().into_iter().rev() {
            if self.owners.get(&link.child) != Some(&owner) {
                continue;
            }
            if let Some(handle) = link.handle(rapier) {
                rapier.remove_multibody_joint(handle);
            }
            if rapier.multibody_joints.rigid_body_link(link.child).is_none_or(|link| link.id == 0) {
                self.owners.remove(&link.child);
            }
        }
    }
}

/// Puts a multibody's links where their joints say, after its root or one of them has been placed.
///
/// Rapier does that in its step too, but leaves their colliders behind for that step's contacts.
pub(crate) fn place_links(rapier: &mut PhysicsWorld, multibody: MultibodyIndex) {
    let Some(multibody) = rapier.multibody_joints.get_multibody_mut(multibody) else { return };
    multibody.forward_kinematics(&rapier.bodies, true);
    for link in multibody.links().skip(1) {
        if link.local_to_world().is_finite() {
            rapier.bodies[link.rigid_body_handle()].set_position(*link.local_to_world(), true);
        }
    }
}
