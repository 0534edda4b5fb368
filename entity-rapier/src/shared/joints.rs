//! Breaks the joints that carry more than their strength.

use entity_core::World;
use entity_core::contact::JointBreak;

use super::events::{Notice, tag_of};
use super::load::{Load, Substeps};
use super::rapier::prelude::ImpulseJointHandle;
use super::simulation::Simulation;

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

pub(super) struct Joint {
    pub(super) handle: ImpulseJointHandle,
    pub(super) strength: Strength,
}

impl Simulation {
    /// Removes the joints that the step overloaded, and queues their events.
    pub(super) fn break_joints(&mut self, world: &World) {
        let Self { rapier, members, pending, .. } = self;
        let (mut substeps, mut broken) = (Substeps::default(), Vec::new());
        for (&owner, member) in &mut members.all {
            member.joints.retain(|&Joint { handle, strength }| {
                let Some(joint) = rapier.impulse_joints.get(handle) else { return false };
                if strength != Strength::UNBREAKABLE
                    && let Some(load) = Load::on(joint, rapier, &mut substeps)
                    && (load.force > strength.force || load.torque > strength.torque)
                {
                    broken.push((handle, owner, [joint.body1(), joint.body2()], load));
                }
                true
            });
        }

        for (handle, owner, bodies, Load { force, torque }) in broken {
            rapier.remove_impulse_joint(handle);
            let [a, b] = bodies.map(|body| members.by_body.get(&body).copied().unwrap_or(owner));
            let second = (b != a).then_some((b, a));
            let third = (owner != a && owner != b).then_some((owner, b));
            let told = [Some((a, b)), second, third].into_iter().flatten();
            let events = told.filter_map(|(me, other)| {
                let (me, other) = (members.entity(world, me)?, members.entity(world, other)?);
                Some((me, JointBreak::new(other, tag_of(world, other), force, torque)))
            });
            pending.push_back(Notice::Break(events.collect()));
        }
    }
}
