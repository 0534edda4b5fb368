use entity_core::prelude::*;

#[entity]
struct Mine;

#[entity]
impl Mine {
    fn on_update(&mut self, ctx: &mut Ctx) {
        ctx.destroy(ctx.me());
    }
}

fn main() {}
