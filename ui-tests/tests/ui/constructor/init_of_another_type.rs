use entity_core::prelude::*;

#[entity]
struct Enemy {
    #[init("full")]
    health: u16,
}

fn main() {}
