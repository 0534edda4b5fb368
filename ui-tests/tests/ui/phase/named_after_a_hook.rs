use entity_core::prelude::*;

#[entity]
struct Turret {
    yaw: f32,
}

#[entity]
impl Turret {
    #[phase(LateUpdate)]
    fn record(&mut self) {}
}

fn main() {}
