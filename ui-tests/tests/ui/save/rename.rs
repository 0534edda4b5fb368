use entity_core::prelude::*;

#[entity(save)]
struct Chest {
    #[save(rename = "gold")]
    coins: u32,
}

fn main() {}
