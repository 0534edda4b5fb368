//! The force and torque on a joint.

use super::super::rapier::prelude::{ImpulseJoint, PhysicsWorld};
use super::super::space;
use super::impulse::total_impulse;
use super::solver::{Solver, unturnable_body};
use super::substeps::{Substeps, is_simulated};

/// The sizes of the force on a joint and of the torque about its anchor.
pub(crate) struct Load {
    pub(crate) force: f32,
    pub(crate) torque: f32,
}

impl Load {
    /// The load at the end of the last step. `None` if that step did not solve this joint.
    pub(super) fn on(
        joint: &ImpulseJoint,
        rapier: &PhysicsWorld,
        substeps: &mut Substeps,
    ) -> Option<Self> {
        if !joint.data.is_enabled() {
            return None;
        }
        let handles = [joint.body1(), joint.body2()];
        let bodies = [rapier.bodies.get(handles[0])?, rapier.bodies.get(handles[1])?];
        let simulated = handles.into_iter().find(|&body| is_simulated(&rapier.bodies[body]))?;
        // The impulse is that of one substep.
        let mut impulse = total_impulse(joint, bodies, Solver::of(joint, rapier));
        if let Some(body) = unturnable_body(handles, rapier) {
            // All that it gets is a push at its centre of mass.
            let anchor = *bodies[1].position() * joint.data.local_anchor2();
            impulse.angular = space::vector(body.center_of_mass() - anchor).cross(impulse.linear);
        }
        let substeps_per_second =
            substeps.of(simulated, rapier) as f32 / rapier.integration_parameters.dt;
        Some(Self {
            force: impulse.linear.length() * substeps_per_second,
            torque: impulse.angular.length() * substeps_per_second,
        })
    }
}
