//! Starting Rapier's world over, and copying it. It has no method for either.

use super::rapier::prelude::{IntegrationParameters, PhysicsWorld};

/// An empty world with the settings of `old`.
///
/// Emptying the old one would not do. It gives out its handles in another order afterwards, and that
/// order changes the last bits of every contact.
pub(super) fn with_settings_of(old: &PhysicsWorld) -> PhysicsWorld {
    let mut new = PhysicsWorld {
        gravity: old.gravity,
        // The step's length is no setting: each step sets it.
        integration_parameters: IntegrationParameters {
            dt: IntegrationParameters::default().dt,
            ..old.integration_parameters
        },
        ..PhysicsWorld::default()
    };
    new.broad_phase.adaptive_change_detection_margin =
        old.broad_phase.adaptive_change_detection_margin;
    new
}

/// A world that goes on as `original` would.
pub(super) fn copy_of(original: &PhysicsWorld) -> PhysicsWorld {
    // Every field is named, so that one that an upgrade adds cannot be forgotten.
    PhysicsWorld {
        gravity: original.gravity,
        integration_parameters: original.integration_parameters,
        // The pipelines are working memory.
        physics_pipeline: Default::default(),
        collision_pipeline: Default::default(),
        islands: original.islands.clone(),
        broad_phase: original.broad_phase.clone(),
        narrow_phase: original.narrow_phase.clone(),
        bodies: original.bodies.clone(),
        colliders: original.colliders.clone(),
        impulse_joints: original.impulse_joints.clone(),
        multibody_joints: original.multibody_joints.clone(),
        soft_bodies: original.soft_bodies.clone(),
        ccd_solver: original.ccd_solver.clone(),
    }
}
