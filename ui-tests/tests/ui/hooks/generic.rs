use entity_core::prelude::*;

#[entity]
struct Turret {
    yaw: f32,
}

#[entity]
impl Turret {
    fn on_update<T>(&mut self) {}
}

fn main() {}
