use entity_core::prelude::*;

#[entity(part)]
struct Body {
    #[sync]
    health: u16,
}

#[entity(part)]
struct Animal {
    #[part]
    body: Body,
}

#[entity]
struct Wolf {
    #[part]
    animal: Animal,
    #[part]
    body: Body,
}

fn main() {}
