use entity_core::prelude::*;

struct Sprite;

#[entity]
struct Enemy {
    view: Sprite,
}

fn main() {}
