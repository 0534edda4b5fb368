use entity_core::prelude::*;

#[entity]
struct Player {
    #[sync(interpolate)]
    name: String,
}

fn main() {}
