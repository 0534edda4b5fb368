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

/// Joints that only 3D has, each of which holds a mass out at `at`.
fn more_cantilevers(at: Vector) -> [(&'static str, GenericJoint); 2] {
    let mut door: GenericJoint = RevoluteJointBuilder::new(Vector::Y).local_anchor2(-at).into();
    door.local_frame1.rotation *= Rotation::from_rotation_x(1.0);
    let cone = GenericJointBuilder::new(JointAxesMask::LIN_AXES)
        .coupled_axes(JointAxesMask::ANG_Y | JointAxesMask::ANG_Z)
        .limits(JointAxis::AngY, [0.0, 0.3])
        .local_frame1(Pose::from_rotation(turned(0.300_01)))
        .local_anchor2(-at);
    [("half-open door", door), ("ball joint at the edge of its cone", cone.into())]
}
