//! Which of Rapier's three solvers works on a joint. Each leaves impulses that mean something else.
//!
//! The scalar solver and the SIMD one take a joint's constraints in different orders. Which of them
//! gets a joint depends on how many others there are, and Rapier does not tell. So a joint that is
//! measured is kept from the SIMD solver. The tests of many joints notice if that stops working.

use super::super::rapier::prelude::{DIM, RigidBody, RigidBodyHandle};
use super::super::rapier::prelude::{
    ImpulseJoint, ImpulseJointHandle, JointAxesMask, PhysicsWorld,
};

/// An axis that no joint has, in 2D or 3D.
const NO_AXIS: JointAxesMask = JointAxesMask::from_bits_retain(1 << 7);

/// A solver whose impulses can be read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Solver {
    /// It makes a joint's constraints orthogonal to each other.
    Scalar,
    /// For a joint on a multibody's link. It leaves each axis as it is, and couples none.
    Multibody,
}

impl Solver {
    /// The solver of a joint that has been through [`keep_from_simd`].
    pub(super) fn of(joint: &ImpulseJoint, rapier: &PhysicsWorld) -> Self {
        let is_link = |body| rapier.multibody_joints.rigid_body_link(body).is_some();
        if is_link(joint.body1()) || is_link(joint.body2()) {
            Self::Multibody
        } else {
            Self::Scalar
        }
    }
}

/// The SIMD solver takes no joint with a limit on a coupled axis. Such a limit on an axis that does
/// not exist adds no constraint.
pub(super) fn keep_from_simd(rapier: &mut PhysicsWorld, handle: ImpulseJointHandle) {
    let Some(joint) = rapier.impulse_joints.get(handle) else { return };
    let coupled_limits = joint.data.limit_axes & joint.data.coupled_axes;
    // A joint that has such a limit of its own must not get ours: Rapier counts a cone's axes.
    let needs_ours = !coupled_limits.intersects(JointAxesMask::all());
    // Borrowing a joint mutably makes Rapier assemble its constraints again.
    if coupled_limits.contains(NO_AXIS) != needs_ours
        && let Some(joint) = rapier.impulse_joints.get_mut(handle, false)
    {
        joint.data.limit_axes.set(NO_AXIS, needs_ours);
        joint.data.coupled_axes.set(NO_AXIS, needs_ours);
    }
}

/// The body, if any, that a joint between these two can push but not turn. In 2D, Rapier's
/// multibody solver loses the torque on a body that is no link.
pub(crate) fn unturnable_body(
    bodies: [RigidBodyHandle; 2],
    rapier: &PhysicsWorld,
) -> Option<&RigidBody> {
    let is_link = |body| rapier.multibody_joints.rigid_body_link(body).is_some();
    if DIM != 2 || !bodies.into_iter().any(is_link) {
        return None;
    }
    let ordinary = bodies.into_iter().find(|&body| !is_link(body))?;
    rapier.bodies.get(ordinary).filter(|body| body.is_dynamic())
}
