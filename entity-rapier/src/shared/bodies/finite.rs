//! Keeps numbers that are not finite out of a step, where one body's would spread to all it touches.

use super::super::rapier::prelude::{Pose, RigidBody};

/// What was not finite.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fault {
    Field,
    Pose,
    Velocity,
    Force,
    /// Rapier found it, at the end of a step.
    Step,
}

impl Fault {
    /// The first of a body's own values that is not finite.
    pub(super) fn of(body: &RigidBody) -> Option<Self> {
        if !body.position().is_finite() || !body.next_position().is_finite() {
            Some(Self::Pose)
        } else if !body.linvel().is_finite() || !body.angvel().is_finite() {
            Some(Self::Velocity)
        } else if !body.user_force().is_finite() || !body.user_torque().is_finite() {
            Some(Self::Force)
        } else {
            None
        }
    }

    /// What happened and what comes of it, to follow the entity's name.
    pub(super) fn explanation(self) -> &'static str {
        match self {
            Self::Field => {
                "has a transform that is not finite, or a rotation of length zero: its body is \
                 disabled until the field is sound again"
            }
            Self::Pose => {
                "had its body given a pose that is not finite: the body stays where it was"
            }
            Self::Velocity => {
                "had its body given a velocity or impulse that is not finite: the body is stopped"
            }
            Self::Force => {
                "had its body given a force or torque that is not finite: the force is taken away"
            }
            Self::Step => {
                "came out of a physics step with a pose that is not finite, and stays where it \
                 was: check the gravity, its mass, its joints' motors and what it touches"
            }
        }
    }
}

/// Replaces each of a body's values that is not finite.
pub(super) fn repair(body: &mut RigidBody, last_sound_pose: Pose) {
    if !body.position().is_finite() || !body.next_position().is_finite() {
        body.set_position(last_sound_pose, true);
    }
    if !body.linvel().is_finite() || !body.angvel().is_finite() {
        body.set_vels(Default::default(), true);
    }
    if !body.user_force().is_finite() {
        body.reset_forces(true);
    }
    if !body.user_torque().is_finite() {
        body.reset_torques(true);
    }
}
