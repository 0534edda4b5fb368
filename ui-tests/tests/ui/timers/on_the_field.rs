use entity_core::prelude::*;

#[entity]
struct Mine {
    #[on_timer]
    fuse: entity_core::Timer,
}

fn main() {}
