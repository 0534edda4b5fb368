use entity_core::prelude::*;

#[entity(part, predicted)]
struct Body;

fn main() {}
