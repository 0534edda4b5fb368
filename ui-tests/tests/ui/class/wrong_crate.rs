use entity_core::prelude::*;

#[entity(crate = engine)]
struct Turret {
    #[sync]
    #[init(3)]
    shells: u8,
}

pub fn game() -> WorldBuilder {
    World::builder()
}

fn main() {}
