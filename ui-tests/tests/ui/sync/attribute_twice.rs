use entity_core::prelude::*;

#[entity]
struct Turret {
    #[sync(quantize = 0.01)]
    #[sync(interpolate)]
    yaw: f32,
}

fn main() {}
