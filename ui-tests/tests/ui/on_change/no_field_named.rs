use entity_core::prelude::*;

#[entity]
struct Turret {
    yaw: f32,
}

#[entity]
impl Turret {
    #[on_change]
    fn creak(&mut self) {}
}

fn main() {}
