use entity_core::prelude::*;

#[entity]
struct Turret {
    yaw: f32,
}

#[entity]
impl Turret {
    async fn on_update(&mut self) {}
}

fn main() {}
