use entity_core::prelude::*;

#[entity(save)]
struct Chest {
    #[save(was = "gold")]
    coins: u32,
    #[save]
    gold: u32,
}

fn main() {}
