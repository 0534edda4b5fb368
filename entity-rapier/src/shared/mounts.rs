//! The members that ride on a body, each with a field that follows it.

use std::collections::BTreeMap;

use entity_core::World;

use super::Transform;
use super::field::TransformField;
use super::members::MemberId;
use super::rapier::prelude::{PhysicsWorld, Pose, RigidBodyHandle};

/// A field that holds a place on a body, in the world's coordinates.
#[derive(Clone)]
pub(super) struct Mount {
    body: RigidBodyHandle,
    local: Pose,
    field: TransformField,
}

impl Mount {
    pub(super) fn new(body: RigidBodyHandle, local: Transform, field: TransformField) -> Self {
        Self { body, local: local.into(), field }
    }

    /// What the field should hold. `None` if the body is gone.
    pub(super) fn transform(&self, rapier: &PhysicsWorld) -> Option<Transform> {
        let pose = *rapier.bodies.get(self.body)?.position() * self.local;
        pose.is_finite().then(|| pose.into())
    }
}

/// Each member's mount.
#[derive(Clone, Default)]
pub(super) struct Mounts {
    by_member: BTreeMap<MemberId, Mount>,
}

impl Mounts {
    /// Replaces the member's mount, if it has one.
    pub(super) fn set(&mut self, member: MemberId, mount: Mount) {
        self.by_member.insert(member, mount);
    }

    pub(super) fn release(&mut self, member: MemberId) {
        self.by_member.remove(&member);
    }

    /// Each mounted member, with the body that it rides on.
    pub(super) fn riders(&self) -> impl Iterator<Item = (MemberId, RigidBodyHandle)> {
        self.by_member.iter().map(|(&member, mount)| (member, mount.body))
    }

    /// Writes the fields that are no longer where their bodies put them.
    pub(super) fn write_fields(&self, rapier: &PhysicsWorld, world: &mut World) {
        for mount in self.by_member.values() {
            if let Some(transform) = mount.transform(rapier)
                && mount.field.read(world) != Some(transform)
            {
                mount.field.write(world, transform);
            }
        }
    }
}
