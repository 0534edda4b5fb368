use entity_core::prelude::*;

#[entity]
struct Turret {
    #[sync(quantize = 0.0)]
    yaw: f32,
}

fn main() {}
