//! The suite in 3D.

#[path = "suite/mod.rs"]
mod suite;

use entity_core::contact::{CollisionBegin, CollisionEnd};
use entity_rapier::dim3::{self as physics, rapier::prelude::*};

fn xy(x: f32, y: f32) -> Vector {
    Vector::new(x, y, 0.0)
}

fn block(half_width: f32, half_height: f32) -> ColliderBuilder {
    ColliderBuilder::cuboid(half_width, half_height, 0.5)
}

fn hinge() -> RevoluteJointBuilder {
    RevoluteJointBuilder::new(Vector::Z)
}

fn turned(angle: f32) -> Rotation {
    Rotation::from_rotation_z(angle)
}
