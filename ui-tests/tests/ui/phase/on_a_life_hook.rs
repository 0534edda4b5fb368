use entity_core::prelude::*;

#[entity]
struct Turret {
    yaw: f32,
}

#[entity]
impl Turret {
    #[phase(Export)]
    fn on_destroy(&mut self) {}
}

fn main() {}
