use entity_core::prelude::*;

#[entity]
struct Player {
    #[sync(press)]
    jump: bool,
}

fn main() {}
