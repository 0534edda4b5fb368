use entity_core::prelude::*;

#[entity(part)]
struct Body;

#[entity]
struct Wolf {
    body: Option<Body>,
}

fn main() {}
