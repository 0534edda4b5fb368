use entity_core::prelude::*;

#[entity]
struct Chest {
    #[save]
    coins: u32,
}

fn main() {}
