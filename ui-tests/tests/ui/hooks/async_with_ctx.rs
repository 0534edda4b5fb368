use entity_core::prelude::*;

#[entity]
struct Mine;

#[entity]
impl Mine {
    async fn on_update(&mut self, ctx: &mut Ctx<Self>) {
        ctx.destroy(ctx.me());
    }
}

fn main() {}
