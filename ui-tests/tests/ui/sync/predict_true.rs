use entity_core::prelude::*;

#[entity]
struct Player {
    #[sync(predict = true)]
    gold: u32,
}

fn main() {}
