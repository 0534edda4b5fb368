use entity_core::prelude::*;

#[entity(part)]
struct Body {
    #[sync]
    health: u16,
}

#[entity(save)]
struct Wolf {
    #[part]
    body: Body,
}

fn main() {}
