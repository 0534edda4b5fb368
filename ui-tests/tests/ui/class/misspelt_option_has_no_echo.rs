use entity_core::prelude::*;

#[entity(predicetd)]
struct Player {
    #[rollback]
    cooldown: u8,
}

fn main() {}
