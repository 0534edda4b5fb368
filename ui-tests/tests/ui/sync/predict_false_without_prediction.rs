use entity_core::prelude::*;

#[entity]
struct Player {
    #[sync(predict = false)]
    gold: u32,
}

fn main() {}
