use entity_core::prelude::*;

#[entity]
struct Turret {
    yaw: f32,
}

#[entity]
impl Turret {
    #[phase(runner = "capture")]
    fn on_free_post_update(&mut self) {}
}

fn main() {}
