use entity_core::prelude::*;

#[entity]
struct Player {
    #[sync(group = inventory)]
    gold: u32,
}

fn main() {}
