use entity_core::prelude::*;

const STEP: f32 = f32::NAN;

#[entity]
struct Turret {
    #[sync(quantize = STEP)]
    yaw: f32,
}

fn main() {}
