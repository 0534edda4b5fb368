//! Composing transforms, which is done on Rapier's poses.

use std::ops::Mul;

use super::Transform;
use super::rapier::prelude::{Pose, Vector};

impl Transform {
    /// The transform that undoes this one. `parent.inverse() * child` is where `child` is as seen
    /// from `parent`.
    #[must_use]
    pub fn inverse(self) -> Self {
        Pose::from(self).inverse().into()
    }
}

/// `parent * local` is where `local`, given as seen from `parent`, is in the world.
impl Mul for Transform {
    type Output = Self;

    fn mul(self, local: Self) -> Self {
        (Pose::from(self) * Pose::from(local)).into()
    }
}

/// `transform * point` is where `point`, given as seen from `transform`, is in the world.
impl Mul<Vector> for Transform {
    type Output = Vector;

    fn mul(self, point: Vector) -> Vector {
        Pose::from(self) * point
    }
}
