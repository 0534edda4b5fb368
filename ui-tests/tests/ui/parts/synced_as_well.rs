use entity_core::prelude::*;

#[entity(part)]
struct Body {
    #[sync]
    health: u16,
}

#[entity]
struct Wolf {
    #[part]
    #[sync]
    body: Body,
}

fn main() {}
