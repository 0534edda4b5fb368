use entity_core::prelude::*;

#[entity]
struct Boid {
    heading: f32,
}

#[entity]
impl Boid {
    #[phase(parallel)]
    fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        self.heading += ctx.ts();
    }
}

fn main() {}
