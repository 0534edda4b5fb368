use entity_core::prelude::*;

#[entity(prat)]
struct Body;

#[entity]
struct Wolf {
    #[part]
    body: Body,
}

fn main() {}
