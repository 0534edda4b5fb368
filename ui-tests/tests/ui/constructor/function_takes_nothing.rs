use entity_core::prelude::*;

fn full() -> u16 {
    100
}

#[entity]
struct Enemy {
    #[init(with = full)]
    health: u16,
}

fn main() {}
