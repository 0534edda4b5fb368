use entity_core::prelude::*;

#[entity]
struct Boid {
    heading: f32,
}

#[entity]
impl Boid {
    #[phase(parallel)]
    fn on_free_pre_update(&mut self, ts: f32) {
        self.heading += ts;
    }
}

fn main() {}
