use entity_core::prelude::*;

#[entity]
struct Turret {
    yaw: f32,
}

#[entity]
impl Turret {
    #[phase(Export)]
    const SPEED: f32 = 1.5;
}

fn main() {}
