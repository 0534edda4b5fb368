use entity_core::prelude::*;

#[entity]
struct Turret {
    yaw: f32,
}

#[entity]
impl Turret {
    #[on_change(yaw)]
    fn creak(&mut self) {}
}

fn main() {}
