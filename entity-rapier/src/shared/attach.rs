//! Puts an entity's bodies, colliders and joints into Rapier.

use entity_core::{Ctx, Entity, extend};

use super::joints::Joint;
use super::poses::Body;
use super::rapier::prelude::{ActiveCollisionTypes, ActiveEvents, Collider, ColliderHandle};
use super::rapier::prelude::{GenericJoint, ImpulseJointHandle, Pose, RigidBody, RigidBodyHandle};
use super::simulation::{Member, Simulation};
use super::{Strength, Transform};

mod sealed {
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
        let (mut body, entity, transform) = (body.into(), self.me(), *field(me));
        if ![Pose::IDENTITY, transform.into()].contains(body.position()) {
            let class = extend::class_of(self, entity.id()).map_or("", |class| class.name);
            let text = format_args!(
                "the position that a `{class}` builds its body with is ignored: set its transform \
                 field before `attach_body`"
            );
            extend::warn_once(self, "attach_body", class, text);
        }
        body.set_position(transform.into(), false);

        let serial = Simulation::enrol(self);
        let Simulation { rapier, members, .. } = Simulation::of_mut(self);
        let handle = rapier.insert_body(body);
        if let Some(Member { bodies, .. }) = members.all.get_mut(&serial) {
            for removed in prune(bodies, |body| !rapier.bodies.contains(body.handle)) {
                members.by_body.remove(&removed.handle);
            }
            bodies.push(Body::new(handle, entity, field, transform));
            members.by_body.insert(handle, serial);
        }
        handle
    }

    #[track_caller]
    fn attach_collider(
        &mut self,
        collider: impl Into<Collider>,
        body: Option<RigidBodyHandle>,
    ) -> ColliderHandle {
        let mut collider = collider.into();
        collider.set_active_events(collider.active_events() | ActiveEvents::COLLISION_EVENTS);
        if collider.active_collision_types() == ActiveCollisionTypes::default() {
            let any_that_move = ActiveCollisionTypes::all() - ActiveCollisionTypes::FIXED_FIXED;
            collider.set_active_collision_types(any_that_move);
        }

        let serial = Simulation::enrol(self);
        let Simulation { rapier, members, .. } = Simulation::of_mut(self);
        if body.is_some_and(|body| !rapier.bodies.contains(body)) {
            return ColliderHandle::invalid();
        }
        let handle = rapier.insert_collider(collider, body);
        if let Some(Member { colliders, .. }) = members.all.get_mut(&serial) {
            for removed in prune(colliders, |&collider| !rapier.colliders.contains(collider)) {
                members.by_collider.remove(&removed);
            }
            colliders.push(handle);
            members.by_collider.insert(handle, serial);
        }
        handle
    }

    #[track_caller]
    fn attach_joint(
        &mut self,
        joint: impl Into<GenericJoint>,
        bodies: [RigidBodyHandle; 2],
        strength: Strength,
    ) -> ImpulseJointHandle {
        let serial = Simulation::enrol(self);
        let Simulation { rapier, members, .. } = Simulation::of_mut(self);
        if !bodies.iter().all(|&body| rapier.bodies.contains(body)) {
            return ImpulseJointHandle::invalid();
        }
        let handle = rapier.insert_impulse_joint(bodies[0], bodies[1], joint);
        if let Some(Member { joints, .. }) = members.all.get_mut(&serial) {
            joints.push(Joint { handle, strength });
        }
        handle
    }
}

/// Takes out what game code has removed from Rapier. It looks only when the list is about to grow,
/// so a level of many colliders is attached in linear time.
fn prune<I>(items: &mut Vec<I>, removed: impl Fn(&I) -> bool) -> impl Iterator<Item = I> {
    let end = if items.len() == items.capacity() { items.len() } else { 0 };
    items.extract_if(..end, move |item| removed(item))
}
