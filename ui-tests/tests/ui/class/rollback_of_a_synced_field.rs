use entity_core::prelude::*;

#[entity(predicted)]
struct Player {
    #[sync]
    #[rollback]
    cooldown: u8,
}

fn main() {}
