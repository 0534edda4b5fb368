use entity_core::prelude::*;

#[entity]
struct Turret {
    yaw: f32,
}

#[entity]
impl Turret {
    #[phase(priority = 0.5)]
    fn on_update(&mut self) {}
}

fn main() {}
