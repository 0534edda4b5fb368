use entity_core::prelude::*;

#[entity]
struct Turret {
    #[sync(quantise = 0.01)]
    yaw: f32,
}

fn main() {}
