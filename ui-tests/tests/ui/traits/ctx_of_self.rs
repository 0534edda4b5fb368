use entity_core::prelude::*;

#[entity]
trait Living {
    fn hurt(&mut self, ctx: &mut Ctx<Self>);
}

#[entity(implements(Living))]
struct Wolf;

impl Living for Wolf {
    fn hurt(&mut self, ctx: &mut Ctx<Self>) {
        ctx.destroy(ctx.me());
    }
}

pub fn plague(world: &mut World) {
    world.for_each::<dyn Living>(|living, ctx| living.hurt(ctx));
}

fn main() {}
