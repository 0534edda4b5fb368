use entity_core::prelude::*;

#[entity]
struct Body;

#[entity]
struct Wolf {
    #[part]
    body: Body,
}

fn main() {}
