//! Puts an entity's bodies, colliders and joints into Rapier.

use entity_core::{Ctx, Entity, EntityRef};

use super::bodies::NewBody;
use super::field::{self, TransformField};
use super::joints::{Refusal, Strength, unturnable_body};
use super::mounts::Mount;
use super::rapier::prelude::{Collider, ColliderHandle, GenericJoint, ImpulseJointHandle};
use super::rapier::prelude::{MultibodyJointHandle, Pose, RigidBody, RigidBodyHandle};
use super::simulation::Simulation;
use super::velocities::VelocityField;
use super::{Transform, Velocity, lifecycle};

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
    /// a position-based kinematic body travels there within a tick, and any other jumps.
    fn attach_body(
        &mut self,
        me: &mut T,
        body: impl Into<RigidBody>,
        field: fn(&mut T) -> &mut Transform,
    ) -> RigidBodyHandle;

    /// [`attach_body`](Self::attach_body) for a transform that has to be looked up, such as one of
    /// a `Vec`: `move |me| me.links.get_mut(index)`.
    ///
    /// If `find` gives `None` now, nothing is added and the handle is invalid. If it does later,
    /// the body goes on without a field.
    fn attach_body_by(
        &mut self,
        me: &mut T,
        body: impl Into<RigidBody>,
        find: impl Fn(&mut T) -> Option<&mut Transform> + Send + Sync + 'static,
    ) -> RigidBodyHandle;

    /// Ties a body's velocity to a field of the running entity, given as `me`, so that a save keeps
    /// it and a scene can give it.
    ///
    /// The body takes the field's velocity now, whatever it was built with. From then on, whichever
    /// of the two has changed sets the other, around each step of physics and after each runner's
    /// hooks; if both have, the field counts. On a client, a synced entity's field is left alone.
    fn keep_velocity(
        &mut self,
        me: &mut T,
        body: RigidBodyHandle,
        field: fn(&mut T) -> &mut Velocity,
    );

    /// Says that a position-based kinematic body's target is written `hz` times a second, and not
    /// in each step of the runner that writes it. Each move is then spread over that period, so the
    /// body has its true speed.
    ///
    /// Call it where the body is attached, so that clients know the rate too.
    fn set_target_rate(&mut self, body: RigidBodyHandle, hz: impl Into<f64>);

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

    /// Makes the second body a link of the first one's multibody, until either or this entity is
    /// gone. Such a joint cannot stretch or break, which suits a robot's arm.
    ///
    /// Nothing is added, and the handle is invalid, if either body is gone, or if the second follows
    /// a server. The same goes, with a warning, if the second is not dynamic, has a parent or would
    /// close a loop. If the first is kinematic it is made fixed, with a warning: Rapier cannot move
    /// such a root, and writing a fixed one's field places it.
    fn attach_multibody_joint(
        &mut self,
        joint: impl Into<GenericJoint>,
        bodies: [RigidBodyHandle; 2],
    ) -> MultibodyJointHandle;

    /// Has the running entity ride on a body, usually its parent's, at `local` as seen from that.
    ///
    /// The field gets that place in the world now and after each step, until the body is gone. An
    /// entity has one mount, so a second call moves it. On a client, a synced entity's field is left
    /// to the server. When the body's entity teleports, so does this one.
    fn mount(
        &mut self,
        me: &mut T,
        body: RigidBodyHandle,
        local: Transform,
        field: fn(&mut T) -> &mut Transform,
    );

    /// Ends the running entity's [`mount`](Self::mount). Its field stays as it is.
    fn unmount(&mut self);
}

impl<T: Entity> Attach<T> for Ctx<'_, T> {
    #[track_caller]
    fn attach_body(
        &mut self,
        me: &mut T,
        body: impl Into<RigidBody>,
        field: fn(&mut T) -> &mut Transform,
    ) -> RigidBodyHandle {
        self.attach_body_by(me, body, move |me| Some(field(me)))
    }

    #[track_caller]
    fn attach_body_by(
        &mut self,
        me: &mut T,
        body: impl Into<RigidBody>,
        find: impl Fn(&mut T) -> Option<&mut Transform> + Send + Sync + 'static,
    ) -> RigidBodyHandle {
        let member = lifecycle::join(self);
        let Some(&mut transform) = find(me) else {
            let problem = "has no transform where `attach_body_by` looks, so it gets no body: \
                           add the transform first";
            warn(self, "attach_body_by", problem);
            return RigidBodyHandle::invalid();
        };
        let body = body.into();
        let built_at = *body.position();
        if built_at != Pose::IDENTITY && built_at != Pose::from(transform) {
            let problem = "builds its body with a position, which is ignored: set its transform \
                           field before `attach_body`";
            warn(self, "attach_body", problem);
        }
        let field = TransformField::new(self.me(), find);
        Simulation::of_mut(self).attach_body(member, NewBody { body, field, transform })
    }

    #[track_caller]
    fn keep_velocity(
        &mut self,
        me: &mut T,
        body: RigidBodyHandle,
        field: fn(&mut T) -> &mut Velocity,
    ) {
        let member = lifecycle::join(self);
        let (velocity, field) =
            (*field(me), VelocityField::new(self.me(), move |me| Some(field(me))));
        Simulation::of_mut(self).keep_velocity(member, body, field, velocity);
    }

    #[track_caller]
    fn set_target_rate(&mut self, body: RigidBodyHandle, hz: impl Into<f64>) {
        let hz = hz.into();
        if (1e-3..=1e6).contains(&hz) {
            Simulation::of_mut(self).bodies_mut().set_target_rate(body, hz);
        } else {
            let problem = "gives `set_target_rate` a rate that is ignored: give one from 0.001 to \
                           1,000,000 Hz";
            warn(self, "set_target_rate: range", problem);
        }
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
        if unturnable_body(bodies, Simulation::of(self).rapier()).is_some() {
            let problem = "joins an ordinary body to a multibody's link, and in 2D Rapier cannot \
                           turn a body by such a joint: use `attach_multibody_joint`";
            warn(self, "attach_joint", problem);
        }
        if strength.force.is_nan() || strength.torque.is_nan() {
            let problem = "gives a joint a strength that is not a number, which no load exceeds: \
                           check how it is worked out";
            warn(self, "attach_joint: strength", problem);
        }
        Simulation::of_mut(self).attach_joint(member, joint.into(), bodies, strength)
    }

    #[track_caller]
    fn attach_multibody_joint(
        &mut self,
        joint: impl Into<GenericJoint>,
        bodies: [RigidBodyHandle; 2],
    ) -> MultibodyJointHandle {
        let member = lifecycle::join(self);
        let simulation = Simulation::of_mut(self);
        let is_kinematic = |simulation: &Simulation| {
            simulation.rapier().bodies.get(bodies[0]).is_some_and(RigidBody::is_kinematic)
        };
        let was_kinematic = is_kinematic(simulation);
        match simulation.attach_multibody_joint(member, joint.into(), bodies) {
            Ok(handle) => {
                if was_kinematic && !is_kinematic(simulation) {
                    let problem = "roots a multibody on a kinematic body, which Rapier cannot move, \
                                   so the body is made fixed: write its field to place it, or make \
                                   it dynamic";
                    warn(self, "attach_multibody_joint: root", problem);
                }
                return handle;
            }
            Err(Refusal::NotATree) => {
                let problem = "attaches a multibody joint that would close a loop or give a link \
                               two parents, so it is left out: close a loop with `attach_joint`";
                warn(self, "attach_multibody_joint", problem);
            }
            Err(Refusal::LinkIsNotDynamic) => {
                let problem = "attaches a multibody joint whose second body is not dynamic, so it \
                               is left out: name the parent first, and make the link dynamic";
                warn(self, "attach_multibody_joint: link", problem);
            }
        }
        MultibodyJointHandle::invalid()
    }

    #[track_caller]
    fn mount(
        &mut self,
        me: &mut T,
        body: RigidBodyHandle,
        local: Transform,
        field: fn(&mut T) -> &mut Transform,
    ) {
        let member = lifecycle::join(self);
        if !Pose::from(local).is_finite() {
            let problem = "is mounted at a place that is not finite, so its field is never written: \
                           check the transform that `mount` gets";
            warn(self, "mount", problem);
        }
        let find = TransformField::new(self.me(), move |me| Some(field(me)));
        let mount = Mount::new(body, local, find);
        let simulation = Simulation::of_mut(self);
        if simulation.members().is_remote(member) {
            return;
        }
        if let Some(transform) = mount.transform(simulation.rapier()) {
            *field(me) = transform;
        }
        simulation.mounts_mut().set(member, mount);
    }

    #[track_caller]
    fn unmount(&mut self) {
        let member = lifecycle::join(self);
        Simulation::of_mut(self).mounts_mut().release(member);
    }
}

/// Warns of a mistake in a `call`, once for each class. `problem` follows the name of that.
fn warn<T: ?Sized + 'static>(ctx: &mut Ctx<'_, T>, call: &'static str, problem: &str) {
    field::warn(ctx, EntityRef::from_id(ctx.me().id()), call, problem);
}
