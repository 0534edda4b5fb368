use entity_core::prelude::*;

#[entity]
struct Turret {
    yaw: f32,
}

#[entity]
impl Turret {
    fn on_constructed(&mut self) {}

    fn on_create(&mut self) {}
}

fn main() {}
