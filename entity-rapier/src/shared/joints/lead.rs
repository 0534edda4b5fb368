//! Keeps a multibody in one piece when its *lead*, the first link that can move, is out of a step.
//!
//! Rapier sets a multibody up for its solver when it comes to the lead. If that is disabled or asleep
//! and another link is not, the solver panics, or pushes the links of some other multibody.

use super::super::rapier::prelude::{PhysicsWorld, RigidBodyHandle};

/// The links that are disabled for one step, since their lead is.
#[must_use]
pub(crate) struct HeldLinks(Vec<RigidBodyHandle>);

impl HeldLinks {
    /// Disables the links of each lead that is disabled, and wakes each lead whose links are awake.
    pub(crate) fn before_step(rapier: &mut PhysicsWorld) -> Self {
        let bodies = &mut rapier.bodies;
        let mut held = Vec::new();
        for multibody in rapier.multibody_joints.multibodies() {
            let mut links = multibody.links().map(|link| link.rigid_body_handle());
            let Some(lead) = links.find(|&link| bodies[link].is_dynamic()) else { continue };
            if !bodies[lead].is_enabled() {
                held.extend(links.filter(|&link| bodies[link].is_enabled()));
            } else if bodies[lead].is_sleeping()
                && links.any(|link| bodies[link].is_enabled() && !bodies[link].is_sleeping())
            {
                bodies[lead].wake_up(true);
            }
        }
        for &link in &held {
            bodies[link].set_enabled(false);
        }
        Self(held)
    }

    /// Enables them again, so that between steps only what game code has disabled is so.
    pub(crate) fn after_step(self, rapier: &mut PhysicsWorld) {
        for link in self.0 {
            rapier.bodies[link].set_enabled(true);
        }
    }
}
