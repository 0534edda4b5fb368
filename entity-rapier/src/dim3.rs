//! Physics in space. Start with [`Physics`].

#[path = "shared/mod.rs"]
mod shared;

pub use rapier3d as rapier;
pub use shared::{Attach, Physics, PhysicsScope, Strength};

use entity_core::SyncValue;
use entity_core::contact::{CollisionBegin, CollisionEnd};
use rapier::math::glamx::{Mat3, Vec3};
use rapier::prelude::{Pose, RigidBody, Rotation, Vector};

/// What messages call the plugin, and the name of its system.
const PLUGIN_NAME: &str = "entity_rapier::dim3::Physics";

/// Where a body is in the world, as a field that can be synced and interpolated.
#[derive(Clone, Copy, Debug, Default, PartialEq, SyncValue)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
pub struct Transform {
    /// Its position.
    #[sync(interpolate)]
    pub translation: Vector,
    /// Its orientation.
    #[sync(interpolate)]
    pub rotation: Rotation,
}

/// How fast a body moves, as a field that can be saved; see [`Attach::keep_velocity`].
#[derive(Clone, Copy, Debug, Default, PartialEq, SyncValue)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
pub struct Velocity {
    /// In units a second.
    pub linear: Vector,
    /// The axis that it turns around, as long as its radians a second.
    pub angular: Vector,
}

impl From<Pose> for Transform {
    fn from(pose: Pose) -> Self {
        Self { translation: pose.translation, rotation: pose.rotation }
    }
}

impl From<Transform> for Pose {
    fn from(transform: Transform) -> Self {
        // A quantized rotation is only nearly of unit length.
        Self::from_parts(transform.translation, transform.rotation.normalize())
    }
}

/// Space, where a joint's load is worked out.
mod space {
    use super::rapier::utils::RotationOps;
    use super::{Mat3, RigidBody, Rotation, Vec3, Vector};

    /// A vector of this dimension, in space.
    pub(super) fn vector(vector: Vector) -> Vec3 {
        vector
    }

    /// The axes of a frame with this rotation, as columns.
    pub(super) fn basis(rotation: Rotation) -> Mat3 {
        Mat3::from_quat(rotation)
    }

    /// The axes, as columns, along which Rapier locks the rotation between two frames. It works on
    /// their quaternions, so these are about half a unit long.
    pub(super) fn locked_rotation_axes(first: Rotation, second: Rotation) -> Mat3 {
        first.diff_conj1_2_tr(&second) * first.dot(second).signum()
    }

    /// The change in a body's angular velocity that an angular impulse makes.
    pub(super) fn spin_from(body: &RigidBody, angular_impulse: Vec3) -> Vec3 {
        body.mass_properties().effective_world_inv_inertia.mul_vec(angular_impulse)
    }
}
