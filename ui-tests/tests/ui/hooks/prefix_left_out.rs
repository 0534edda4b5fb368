use entity_core::prelude::*;

#[entity]
struct Turret {
    yaw: f32,
}

#[entity]
impl Turret {
    fn update(&mut self, ts: f32) {
        self.yaw += ts;
    }
}

fn main() {}
