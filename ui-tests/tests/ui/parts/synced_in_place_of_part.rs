use entity_core::prelude::*;

#[entity(part)]
struct Body {
    #[sync]
    health: u16,
}

#[entity]
struct Wolf {
    #[sync]
    body: Body,
}

fn main() {}
