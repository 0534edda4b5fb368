use entity_core::prelude::*;

#[entity]
struct Turret {
    #[sync(interpolate = radian)]
    yaw: f32,
}

fn main() {}
