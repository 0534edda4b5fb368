use entity_core::prelude::*;

#[entity]
struct Turret {
    yaw: f32,
}

#[entity]
impl Turret {
    fn on_update(&mut self) {
        self.
    }

    fn aim(&mut self) {
        self.on_update();
    }
}

fn main() {}
