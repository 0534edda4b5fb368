//! The way from a world or a hook to Rapier, and from Rapier's handles back to entities.

use entity_core::{EntityRef, Scope};

use super::rapier::prelude::{ColliderHandle, PhysicsWorld, RigidBody, RigidBodyHandle};
use super::simulation::Simulation;

/// Reaches Rapier from a [`World`](entity_core::World) or a [`Ctx`](entity_core::Ctx).
///
/// # Panics
///
/// Each method panics if the world has no [`Physics`](super::Physics) plugin.
pub trait PhysicsScope: Scope {
    /// Rapier's world, for ray casts and velocities. Queries see colliders as of the last step,
    /// and those that have been attached since.
    #[track_caller]
    fn rapier(&self) -> &PhysicsWorld {
        Simulation::of(self).rapier()
    }

    /// Rapier's world, for forces, motors and settings. Leave stepping it to the plugin.
    #[track_caller]
    fn rapier_mut(&mut self) -> &mut PhysicsWorld {
        Simulation::of_mut(self).rapier_mut()
    }

    /// The entity that a collider belongs to, such as the one that a ray hit.
    #[track_caller]
    fn entity_of(&self, collider: ColliderHandle) -> Option<EntityRef> {
        let simulation = Simulation::of(self);
        if !simulation.rapier().colliders.contains(collider) {
            return None;
        }
        simulation.members().entity(self, simulation.owner_of(collider)?)
    }

    /// An entity's body; of several, the one that it attached first.
    #[track_caller]
    fn body_of<T: ?Sized>(&self, entity: EntityRef<T>) -> Option<RigidBodyHandle> {
        let simulation = Simulation::of(self);
        let member = simulation.members().find(self, entity.any())?;
        simulation.first_body_of(member)
    }

    /// The body that [`body_of`](Self::body_of) names, for its velocity or mass.
    #[track_caller]
    fn rigid_body<T: ?Sized>(&self, entity: EntityRef<T>) -> Option<&RigidBody> {
        self.rapier().bodies.get(self.body_of(entity)?)
    }

    /// [`rigid_body`](Self::rigid_body), for forces and impulses.
    #[track_caller]
    fn rigid_body_mut<T: ?Sized>(&mut self, entity: EntityRef<T>) -> Option<&mut RigidBody> {
        let body = self.body_of(entity)?;
        self.rapier_mut().bodies.get_mut(body)
    }
}

impl<S: Scope> PhysicsScope for S {}
