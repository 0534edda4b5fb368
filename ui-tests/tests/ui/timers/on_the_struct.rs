use entity_core::prelude::*;

#[entity]
#[on_timer(fuse)]
struct Mine {
    fuse: entity_core::Timer,
}

fn main() {}
