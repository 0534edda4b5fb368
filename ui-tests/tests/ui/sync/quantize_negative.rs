use entity_core::prelude::*;

#[entity]
struct Turret {
    #[sync(quantize = -0.5)]
    yaw: f32,
}

fn main() {}
