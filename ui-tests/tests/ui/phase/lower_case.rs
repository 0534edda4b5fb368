use entity_core::prelude::*;

#[entity]
struct Turret {
    yaw: f32,
}

#[entity]
impl Turret {
    #[phase(export)]
    fn record(&mut self) {}
}

fn main() {}
