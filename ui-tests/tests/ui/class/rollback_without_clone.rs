use entity_core::prelude::*;

#[derive(Default)]
struct Cooldown;

#[entity(predicted)]
struct Player {
    #[rollback]
    cooldown: Cooldown,
}

fn main() {}
