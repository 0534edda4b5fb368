use entity_core::prelude::*;

#[entity(save)]
struct Chest {
    #[save(was = gold)]
    coins: u32,
}

fn main() {}
