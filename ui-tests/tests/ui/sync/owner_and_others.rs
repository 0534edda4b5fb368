use entity_core::prelude::*;

#[entity]
struct Player {
    #[sync(owner_only, others_only)]
    ammo: u8,
}

fn main() {}
