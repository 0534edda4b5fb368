use entity_core::prelude::*;

#[entity]
#[sync]
struct Turret {
    yaw: f32,
}

fn main() {}
