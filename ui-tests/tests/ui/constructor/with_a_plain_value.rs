use entity_core::prelude::*;

#[entity]
struct Enemy {
    #[init(with = 100)]
    health: u16,
}

fn main() {}
