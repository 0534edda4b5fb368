//! The joints that members have attached, which break when they carry more than their strength.

mod impulse;
mod lead;
mod load;
mod multibody;
mod solver;
mod substeps;

use std::collections::BTreeMap;

use super::members::MemberId;
use super::rapier::prelude::{GenericJoint, ImpulseJointHandle, PhysicsWorld, RigidBodyHandle};
pub(super) use lead::HeldLinks;
use load::Load;
pub(super) use multibody::{MultibodyJoints, Refusal, place_links};
pub(super) use solver::unturnable_body;
use substeps::Substeps;

/// The most that a joint can carry: `Strength { force: 500.0, ..Strength::UNBREAKABLE }`.
///
/// It is compared with the load at the end of each step, which counts the joint's locked axes,
/// limits, springs and motors.
#[doc(alias = "BreakForce", alias = "BreakTorque")]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Strength {
    /// The greatest force, in any direction: newtons, if the world is in SI units.
    pub force: f32,
    /// The greatest torque about the joint's anchor: newton metres, in SI units.
    pub torque: f32,
}

impl Strength {
    /// Bears any load.
    pub const UNBREAKABLE: Self = Self { force: f32::INFINITY, torque: f32::INFINITY };
}

/// A joint in Rapier, with what it can carry.
#[derive(Clone)]
struct Joint {
    handle: ImpulseJointHandle,
    strength: Strength,
}

/// A joint that was overloaded, and is no longer in Rapier.
pub(super) struct BrokenJoint {
    handle: ImpulseJointHandle,
    /// The member that attached it, which need not own either body.
    pub(super) owner: MemberId,
    pub(super) bodies: [RigidBodyHandle; 2],
    /// What broke it.
    pub(super) load: Load,
}

/// Every attached joint, by the member that it belongs to.
#[derive(Clone, Default)]
pub(super) struct Joints {
    /// In the order of attachment. Some may have left Rapier since the last step.
    by_member: BTreeMap<MemberId, Vec<Joint>>,
}

impl Joints {
    /// Puts a joint into Rapier. If either body is gone, nothing is added and the handle is invalid.
    pub(super) fn attach(
        &mut self,
        rapier: &mut PhysicsWorld,
        owner: MemberId,
        joint: GenericJoint,
        bodies: [RigidBodyHandle; 2],
        strength: Strength,
    ) -> ImpulseJointHandle {
        let [first, second] = bodies;
        if !rapier.bodies.contains(first) || !rapier.bodies.contains(second) {
            return ImpulseJointHandle::invalid();
        }
        let handle = rapier.insert_impulse_joint(first, second, joint);
        self.by_member.entry(owner).or_default().push(Joint { handle, strength });
        handle
    }

    /// Takes a member's joints out of Rapier.
    pub(super) fn release(&mut self, rapier: &mut PhysicsWorld, owner: MemberId) {
        for joint in self.by_member.remove(&owner).unwrap_or_default() {
            rapier.remove_impulse_joint(joint.handle);
        }
    }

    /// Sees to it that the coming step leaves loads that can be read. Game code may have replaced a
    /// joint's data since the last.
    pub(super) fn before_step(&self, rapier: &mut PhysicsWorld) {
        for joint in self.by_member.values().flatten() {
            if joint.strength != Strength::UNBREAKABLE {
                solver::keep_from_simd(rapier, joint.handle);
            }
        }
    }

    /// Takes the joints that the last step overloaded out of Rapier, and returns them.
    pub(super) fn break_overloaded(&mut self, rapier: &mut PhysicsWorld) -> Vec<BrokenJoint> {
        self.forget_removed(rapier);
        // All are measured before any is removed, since a load depends on what else is joined.
        let broken = self.find_overloaded(rapier);
        for joint in &broken {
            rapier.remove_impulse_joint(joint.handle);
        }
        broken
    }

    /// Forgets the joints that broke earlier, went with a body, or were removed by game code.
    fn forget_removed(&mut self, rapier: &PhysicsWorld) {
        for joints in self.by_member.values_mut() {
            joints.retain(|joint| rapier.impulse_joints.get(joint.handle).is_some());
        }
    }

    fn find_overloaded(&self, rapier: &PhysicsWorld) -> Vec<BrokenJoint> {
        let mut substeps = Substeps::default();
        let mut overloaded = Vec::new();
        for (&owner, joints) in &self.by_member {
            for &Joint { handle, strength } in joints {
                if strength != Strength::UNBREAKABLE
                    && let Some(joint) = rapier.impulse_joints.get(handle)
                    && let Some(load) = Load::on(joint, rapier, &mut substeps)
                    && (load.force > strength.force || load.torque > strength.torque)
                {
                    let bodies = [joint.body1(), joint.body2()];
                    overloaded.push(BrokenJoint { handle, owner, bodies, load });
                }
            }
        }
        overloaded
    }
}
