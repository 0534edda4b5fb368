//! Keeps each body and its entity's transform field equal.

use entity_core::{Entity, EntityRef, Scope, World};

use super::Transform;
use super::rapier::prelude::{Pose, RigidBodyHandle, RigidBodyType};
use super::simulation::Simulation;

type Field = Box<dyn Fn(&mut World) -> Option<&mut Transform> + Send>;

/// A body that is tied to a field.
pub(super) struct Body {
    pub(super) handle: RigidBodyHandle,
    field: Field,
    /// What the two held when they last agreed. Converting between them rounds, so each is compared
    /// with its own past.
    transform: Transform,
    pose: Pose,
}

impl Body {
    pub(super) fn new<T: Entity>(
        handle: RigidBodyHandle,
        entity: EntityRef<T>,
        field: fn(&mut T) -> &mut Transform,
        transform: Transform,
    ) -> Self {
        let field: Field = Box::new(move |world| world.get_mut(entity).map(field));
        Self { handle, field, transform, pose: transform.into() }
    }
}

impl Simulation {
    /// Moves the bodies whose fields were written, by game code or by the network.
    pub(super) fn read_fields(&mut self, world: &mut World) {
        for member in self.members.all.values_mut() {
            for link in &mut member.bodies {
                let Some(body) = self.rapier.bodies.get(link.handle) else { continue };
                let steered = body.body_type() == RigidBodyType::KinematicPositionBased;
                if member.follows && !steered && !body.is_fixed() {
                    let body = &mut self.rapier.bodies[link.handle];
                    body.set_body_type(RigidBodyType::KinematicPositionBased, true);
                }

                let Some(&mut transform) = (link.field)(world) else { continue };
                if transform == link.transform {
                    continue;
                }
                (link.transform, link.pose) = (transform, transform.into());
                let body = &mut self.rapier.bodies[link.handle];
                if body.body_type() == RigidBodyType::KinematicPositionBased {
                    body.set_next_kinematic_position(link.pose);
                } else {
                    body.set_position(link.pose, true);
                }
            }
        }
    }

    /// Writes the fields whose bodies have moved, but never one that belongs to a server.
    pub(super) fn write_fields(&mut self, world: &mut World) {
        let simulated = self.members.all.values_mut().filter(|member| !member.follows);
        for link in simulated.flat_map(|member| &mut member.bodies) {
            if let Some(&pose) = self.rapier.bodies.get(link.handle).map(|body| body.position())
                && pose != link.pose
                && let Some(field) = (link.field)(world)
            {
                (link.transform, link.pose) = (pose.into(), pose);
                *field = link.transform;
            }
        }
    }
}
