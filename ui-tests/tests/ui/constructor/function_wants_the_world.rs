use entity_core::prelude::*;

fn first_tick(world: &World) -> u64 {
    world.tick()
}

#[entity]
struct Wave {
    #[init(with = first_tick)]
    started: u64,
}

fn main() {}
