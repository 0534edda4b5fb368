use entity_core::prelude::*;

#[entity]
struct Enemy {
    #[init = "100"]
    health: u16,
}

fn main() {}
