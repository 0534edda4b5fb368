use entity_core::prelude::*;

#[entity]
struct Enemy {
    #[sync]
    #[on_change(flash)]
    health: u16,
}

fn main() {}
