use entity_core::prelude::*;

#[derive(Default, SyncValue)]
struct Purse(u32);

#[entity(save)]
struct Chest {
    #[sync]
    purse: Purse,
}

fn main() {}
