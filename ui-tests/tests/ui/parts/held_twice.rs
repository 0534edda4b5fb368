use entity_core::prelude::*;

#[entity(part)]
struct Body {
    #[sync]
    health: u16,
}

#[entity]
struct Wolf {
    #[part]
    front: Body,
    #[part]
    back: Body,
}

fn main() {}
