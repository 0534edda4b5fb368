//! The suite in 2D.

#[path = "suite/mod.rs"]
mod suite;

use entity_core::contact::{Collision2dBegin as CollisionBegin, Collision2dEnd as CollisionEnd};
use entity_rapier::dim2::{self as physics, rapier::prelude::*};

fn xy(x: f32, y: f32) -> Vector {
    Vector::new(x, y)
}

fn block(half_width: f32, half_height: f32) -> ColliderBuilder {
    ColliderBuilder::cuboid(half_width, half_height)
}

fn hinge() -> RevoluteJointBuilder {
    RevoluteJointBuilder::new()
}

fn turned(angle: f32) -> f32 {
    angle
}

fn more_cantilevers(_at: Vector) -> [(&'static str, GenericJoint); 0] {
    []
}
