//! Puts an entity's bodies, colliders and joints into Rapier.

use entity_core::{Ctx, Entity, extend};

use super::bodies::{NewBody, TransformField};
use super::joints::Strength;
use super::rapier::prelude::{Collider, ColliderHandle, GenericJoint, ImpulseJointHandle};
use super::rapier::prelude::{Pose, RigidBody, RigidBodyHandle};
use super::simulation::Simulation;
use super::{Transform, lifecycle};

mod sealed {
    /// Keeps other crates from implementing [`Attach`](super::Attach), so that it can gain methods.
    pub trait Sealed {}

    impl<T> Sealed for entity_core::Ctx<'_, T> {}
}

/// Gives the running entity bodies, colliders and joints, usually in `on_constructed`.
///
/// They can still be used in its `on_destroy`, and leave Rapier after that. To remove one sooner,
/// use [`rapier_mut`](super::PhysicsScope::rapier_mut).
///
/// # Panics
///
/// Each method panics if the world has no [`Physics`](super::Physics) plugin.
pub trait Attach<T>: sealed::Sealed {
    /// Adds a body to the running entity, given as `me`, and ties it to a field.
    ///
    /// The body starts where the field says, whatever position it was built with. From then on
    /// each step writes its pose to the field, and a write to the field moves it at the next step:
    /// a position-based kinematic body travels there, and any other jumps.
    fn attach_body(
        &mut self,
        me: &mut T,
        body: impl Into<RigidBody>,
        field: fn(&mut T) -> &mut Transform,
    ) -> RigidBodyHandle;

    /// Adds a collider on a body or, with `None`, fixed in the world. Its contacts become this
    /// entity's collision events or, if it is a sensor, trigger events.
    ///
    /// Unless it sets its own `active_collision_types`, it also reports a kinematic body against
    /// a fixed or kinematic one. If `body` is gone, nothing is added and the handle is invalid.
    fn attach_collider(
        &mut self,
        collider: impl Into<Collider>,
        body: Option<RigidBodyHandle>,
    ) -> ColliderHandle;

    /// Joins two bodies, until either is gone or the load exceeds `strength`.
    ///
    /// When it breaks, each body's entity gets a [`JointBreak`](entity_core::contact::JointBreak).
    /// So does this entity if it is neither of them, with the second body's as the other. If
    /// either body is gone, nothing is added and the handle is invalid.
    fn attach_joint(
        &mut self,
        joint: impl Into<GenericJoint>,
        bodies: [RigidBodyHandle; 2],
        strength: Strength,
    ) -> ImpulseJointHandle;
}

impl<T: Entity> Attach<T> for Ctx<'_, T> {
    #[track_caller]
    fn attach_body(
        &mut self,
        me: &mut T,
        body: impl Into<RigidBody>,
        field: fn(&mut T) -> &mut Transform,
    ) -> RigidBodyHandle {
        let body = body.into();
        let transform = *field(me);
        let built_at = *body.position();
        if built_at != Pose::IDENTITY && built_at != Pose::from(transform) {
            warn_of_ignored_position(self);
        }
        let field = TransformField::new(self.me(), field);
        let member = lifecycle::join(self);
        Simulation::of_mut(self).attach_body(member, NewBody { body, field, transform })
    }

    #[track_caller]
    fn attach_collider(
        &mut self,
        collider: impl Into<Collider>,
        body: Option<RigidBodyHandle>,
    ) -> ColliderHandle {
        let member = lifecycle::join(self);
        Simulation::of_mut(self).attach_collider(member, collider.into(), body)
    }

    #[track_caller]
    fn attach_joint(
        &mut self,
        joint: impl Into<GenericJoint>,
        bodies: [RigidBodyHandle; 2],
        strength: Strength,
    ) -> ImpulseJointHandle {
        let member = lifecycle::join(self);
        Simulation::of_mut(self).attach_joint(member, joint.into(), bodies, strength)
    }
}

#[track_caller]
fn warn_of_ignored_position<T: Entity>(ctx: &mut Ctx<'_, T>) {
    let class = extend::class_of(ctx, ctx.me().id()).map_or("", |class| class.name);
    let text = format_args!(
        "the position that a `{class}` builds its body with is ignored: set its transform field \
         before `attach_body`"
    );
    extend::warn_once(ctx, "attach_body", class, text);
}
