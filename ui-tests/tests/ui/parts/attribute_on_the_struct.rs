use entity_core::prelude::*;

#[entity]
#[part]
struct Body;

fn main() {}
