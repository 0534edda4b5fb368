use entity_core::prelude::*;

#[entity]
struct Turret {
    yaw: f32,
}

#[entity]
impl Turret {
    unsafe fn on_update(&mut self) {}
}

fn main() {}
