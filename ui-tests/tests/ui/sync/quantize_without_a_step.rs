use entity_core::prelude::*;

#[entity]
struct Turret {
    #[sync(quantize)]
    yaw: f32,
}

fn main() {}
