use entity_core::prelude::*;

#[entity]
struct Mine {
    #[on_event]
    hits: u8,
}

fn main() {}
