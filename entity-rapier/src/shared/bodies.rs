//! The bodies that members have attached, each kept equal to a transform field of its entity.

use std::collections::{BTreeMap, HashMap};

use entity_core::{Entity, EntityRef, Scope, World};

use super::Transform;
use super::members::MemberId;
use super::prune::take_stale;
use super::rapier::prelude::{PhysicsWorld, Pose, RigidBody, RigidBodyHandle, RigidBodyType};

/// Finds one transform field of one entity, while that entity exists.
pub(super) struct TransformField(Box<FindField>);

type FindField = dyn Fn(&mut World) -> Option<&mut Transform> + Send;

impl TransformField {
    pub(super) fn new<T: Entity>(
        entity: EntityRef<T>,
        field: fn(&mut T) -> &mut Transform,
    ) -> Self {
        Self(Box::new(move |world| world.get_mut(entity).map(field)))
    }

    fn get_mut<'w>(&self, world: &'w mut World) -> Option<&'w mut Transform> {
        (self.0)(world)
    }
}

/// A body to attach, and the field to tie it to.
pub(super) struct NewBody {
    pub(super) body: RigidBody,
    pub(super) field: TransformField,
    /// What the field holds now, which is where the body starts.
    pub(super) transform: Transform,
}

/// A body in Rapier that is tied to a field.
///
/// Converting between a transform and a pose rounds. So to tell which of the two has changed, each
/// is compared with what it was itself when they last agreed.
struct Body {
    handle: RigidBodyHandle,
    field: TransformField,
    /// Whether a server simulates it, so that here it only follows its field.
    is_remote: bool,
    agreed_transform: Transform,
    agreed_pose: Pose,
}

impl Body {
    /// Moves the body to its field, if that was written.
    fn read_field(&mut self, rapier: &mut PhysicsWorld, world: &mut World) {
        // Rapier counts a body as modified once it is borrowed mutably, so that waits for a change.
        let Some(body) = rapier.bodies.get(self.handle) else { return };
        if self.is_remote && !is_position_based(body) && !body.is_fixed() {
            rapier.bodies[self.handle].set_body_type(RigidBodyType::KinematicPositionBased, true);
        }

        let Some(&mut transform) = self.field.get_mut(world) else { return };
        if transform == self.agreed_transform {
            return;
        }
        self.agreed_transform = transform;
        self.agreed_pose = transform.into();
        let body = &mut rapier.bodies[self.handle];
        if is_position_based(body) {
            body.set_next_kinematic_position(self.agreed_pose);
        } else {
            body.set_position(self.agreed_pose, true);
        }
    }

    /// Writes the body's pose to its field, if it has moved.
    fn write_field(&mut self, rapier: &PhysicsWorld, world: &mut World) {
        let Some(body) = rapier.bodies.get(self.handle) else { return };
        let pose = *body.position();
        if pose == self.agreed_pose {
            return;
        }
        let Some(field) = self.field.get_mut(world) else { return };
        self.agreed_pose = pose;
        self.agreed_transform = pose.into();
        *field = self.agreed_transform;
    }
}

fn is_position_based(body: &RigidBody) -> bool {
    body.body_type() == RigidBodyType::KinematicPositionBased
}

/// Every attached body, and which member it belongs to.
#[derive(Default)]
pub(super) struct Bodies {
    /// In the order of attachment. Game code may have removed some from Rapier since.
    by_member: BTreeMap<MemberId, Vec<Body>>,
    owners: HashMap<RigidBodyHandle, MemberId>,
}

impl Bodies {
    /// Puts a body into Rapier. `is_remote` is whether a server simulates its owner.
    pub(super) fn attach(
        &mut self,
        rapier: &mut PhysicsWorld,
        owner: MemberId,
        is_remote: bool,
        new: NewBody,
    ) -> RigidBodyHandle {
        let NewBody { mut body, field, transform } = new;
        let pose = Pose::from(transform);
        body.set_position(pose, false);
        let handle = rapier.insert_body(body);

        let bodies = self.by_member.entry(owner).or_default();
        for stale in take_stale(bodies, |body| !rapier.bodies.contains(body.handle)) {
            self.owners.remove(&stale.handle);
        }
        bodies.push(Body {
            handle,
            field,
            is_remote,
            agreed_transform: transform,
            agreed_pose: pose,
        });
        self.owners.insert(handle, owner);
        handle
    }

    /// Takes a member's bodies out of Rapier.
    pub(super) fn release(&mut self, rapier: &mut PhysicsWorld, owner: MemberId) {
        for body in self.by_member.remove(&owner).unwrap_or_default() {
            self.owners.remove(&body.handle);
            rapier.remove_body(body.handle);
        }
    }

    /// The member that attached a body.
    pub(super) fn owner(&self, body: RigidBodyHandle) -> Option<MemberId> {
        self.owners.get(&body).copied()
    }

    /// The first of a member's bodies that is still in Rapier.
    pub(super) fn first_of(
        &self,
        rapier: &PhysicsWorld,
        owner: MemberId,
    ) -> Option<RigidBodyHandle> {
        let mut handles = self.by_member.get(&owner)?.iter().map(|body| body.handle);
        handles.find(|&handle| rapier.bodies.contains(handle))
    }

    /// Moves the bodies whose fields were written, by game code or by the network.
    pub(super) fn read_fields(&mut self, rapier: &mut PhysicsWorld, world: &mut World) {
        for body in self.by_member.values_mut().flatten() {
            body.read_field(rapier, world);
        }
    }

    /// Writes the fields whose bodies have moved, but never one that belongs to a server.
    pub(super) fn write_fields(&mut self, rapier: &PhysicsWorld, world: &mut World) {
        for body in self.by_member.values_mut().flatten() {
            if !body.is_remote {
                body.write_field(rapier, world);
            }
        }
    }
}
