use entity_core::prelude::*;

struct Enemy;

fn game() -> WorldBuilder {
    World::builder().register::<Enemy>()
}

fn main() {}
