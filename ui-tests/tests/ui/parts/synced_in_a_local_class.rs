use entity_core::prelude::*;

#[entity(part)]
struct Body {
    #[sync]
    health: u16,
}

#[entity(local)]
struct Ghost {
    #[part]
    body: Body,
}

fn main() {}
