use entity_core::prelude::*;

struct Sprite;

#[entity]
struct Enemy {
    #[init(ctx.resource_mut::<Renderer>().sprite("enemy"))]
    view: Sprite,
}

fn main() {}
