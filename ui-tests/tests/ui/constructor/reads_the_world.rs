use entity_core::prelude::*;

#[entity]
struct Wave {
    #[init(world.tick())]
    started: u64,
}

fn main() {}
