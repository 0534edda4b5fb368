use entity_core::prelude::*;

#[derive(Clone, Default)]
struct Sprite;

#[entity(save)]
struct Chest {
    #[save(as = u32)]
    sprite: Sprite,
}

fn main() {}
