use entity_core::prelude::*;

#[entity]
struct Turret {
    yaw: f32,
}

#[entity]
impl Turret {
    fn on_update(&mut self, _ts: f64) {}
}

fn main() {}
