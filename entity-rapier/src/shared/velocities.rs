//! The bodies whose velocity is kept equal to a field.

use std::collections::BTreeMap;

use entity_core::World;

use super::Velocity;
use super::field::Field;
use super::rapier::prelude::{PhysicsWorld, RigidBody, RigidBodyHandle};

pub(super) type VelocityField = Field<Velocity>;

#[derive(Clone)]
struct Kept {
    body: RigidBodyHandle,
    field: VelocityField,
    /// What both held when they last agreed, to tell which has changed.
    agreed: Velocity,
}

/// By the index of the body's handle, so that a body takes the place of one that is gone.
#[derive(Clone, Default)]
pub(super) struct Velocities(BTreeMap<u32, Kept>);

impl Velocities {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Gives a body the `velocity` that `field` holds now. Nothing happens if the body is gone.
    pub(super) fn keep(
        &mut self,
        rapier: &mut PhysicsWorld,
        body: RigidBodyHandle,
        field: VelocityField,
        velocity: Velocity,
    ) {
        if let Some(found) = rapier.bodies.get_mut(body) {
            set(found, velocity);
            self.0.insert(body.into_raw_parts().0, Kept { body, field, agreed: velocity });
        }
    }

    /// Has whichever of a field and its body has changed set the other, and forgets what is gone.
    pub(super) fn reconcile(&mut self, rapier: &mut PhysicsWorld, world: &mut World) {
        self.0.retain(|_, kept| {
            let (Some(body), Some(written)) =
                (rapier.bodies.get(kept.body), kept.field.read(world))
            else {
                return false;
            };
            let simulated = Velocity { linear: body.linvel(), angular: body.angvel() };
            if !is_same(written, kept.agreed) {
                set(&mut rapier.bodies[kept.body], written);
                kept.agreed = written;
            } else if !is_same(simulated, kept.agreed) {
                kept.field.write(world, simulated);
                kept.agreed = simulated;
            }
            true
        });
    }
}

/// A NaN counts as unchanged, or it would be written over the body's repair in every step.
fn is_same(a: Velocity, b: Velocity) -> bool {
    #[expect(clippy::eq_op, reason = "this finds a NaN in any part, in 2D and 3D")]
    let are_both_nan = a != a && b != b;
    a == b || are_both_nan
}

/// Only a change wakes the body, so that one that is built asleep and at rest stays so.
fn set(body: &mut RigidBody, velocity: Velocity) {
    if (body.linvel(), body.angvel()) != (velocity.linear, velocity.angular) {
        body.set_linvel(velocity.linear, true);
        body.set_angvel(velocity.angular, true);
    }
}
