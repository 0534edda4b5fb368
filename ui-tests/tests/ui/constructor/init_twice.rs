use entity_core::prelude::*;

#[entity]
struct Enemy {
    #[init(100)]
    #[init(50)]
    health: u16,
}

fn main() {}
