use entity_core::prelude::*;

#[entity]
struct Enemy {
    #[init]
    health: u16,
}

fn main() {}
