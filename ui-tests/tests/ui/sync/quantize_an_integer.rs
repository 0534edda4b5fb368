use entity_core::prelude::*;

#[entity]
struct Enemy {
    #[sync(quantize = 5)]
    health: u16,
}

fn main() {}
