use entity_core::prelude::*;

#[entity]
struct Player {
    #[rollback]
    cooldown: u8,
}

fn main() {}
