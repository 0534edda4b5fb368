//! Physics in a plane. Start with [`Physics`].

#[path = "shared/mod.rs"]
mod shared;

pub use rapier2d as rapier;
pub use shared::{Attach, Physics, PhysicsScope, Strength};

use entity_core::SyncValue;
use entity_core::contact::{Collision2dBegin as CollisionBegin, Collision2dEnd as CollisionEnd};
use rapier::math::glamx::{Mat3, Vec3};
use rapier::prelude::{Pose, RigidBody, Rotation, Vector};

/// What messages call the plugin, and the name of its system.
const PLUGIN_NAME: &str = "entity_rapier::dim2::Physics";

/// Where a body is in the world, as a field that can be synced and interpolated.
#[derive(Clone, Copy, Debug, Default, PartialEq, SyncValue)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
pub struct Transform {
    /// Its position.
    #[sync(interpolate)]
    pub translation: Vector,
    /// Its angle in radians, anticlockwise. The simulation gives angles from -π to π.
    #[sync(interpolate = radians)]
    pub rotation: f32,
}

/// How fast a body moves, as a field that can be saved; see [`Attach::keep_velocity`].
#[derive(Clone, Copy, Debug, Default, PartialEq, SyncValue)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
pub struct Velocity {
    /// In units a second.
    pub linear: Vector,
    /// In radians a second, anticlockwise.
    pub angular: f32,
}

impl From<Pose> for Transform {
    fn from(pose: Pose) -> Self {
        Self { translation: pose.translation, rotation: pose.rotation.angle() }
    }
}

impl From<Transform> for Pose {
    fn from(transform: Transform) -> Self {
        Self::new(transform.translation, transform.rotation)
    }
}

/// The plane as a part of space, where a joint's load is worked out.
mod space {
    use super::{Mat3, RigidBody, Rotation, Vec3, Vector};

    /// A vector of this dimension, in space.
    pub(super) fn vector(vector: Vector) -> Vec3 {
        vector.extend(0.0)
    }

    /// The axes of a frame with this rotation, as columns.
    pub(super) fn basis(rotation: Rotation) -> Mat3 {
        Mat3::from_rotation_z(rotation.angle())
    }

    /// The axes, as columns, along which Rapier locks the rotation between two frames.
    pub(super) fn locked_rotation_axes(_first: Rotation, _second: Rotation) -> Mat3 {
        Mat3::IDENTITY
    }

    /// The change in a body's angular velocity that an angular impulse makes.
    pub(super) fn spin_from(body: &RigidBody, angular_impulse: Vec3) -> Vec3 {
        angular_impulse * body.mass_properties().effective_world_inv_inertia
    }
}
