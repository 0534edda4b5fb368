use entity_core::prelude::*;

#[entity(part)]
struct Body {
    #[sync]
    health: u16,
}

#[entity]
struct Wolf {
    #[part]
    body: Option<Body>,
}

fn main() {}
