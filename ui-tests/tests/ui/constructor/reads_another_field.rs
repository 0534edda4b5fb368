use entity_core::prelude::*;

#[entity]
struct Enemy {
    #[init(100)]
    max_health: u16,
    #[init(max_health / 2)]
    health: u16,
}

fn main() {}
