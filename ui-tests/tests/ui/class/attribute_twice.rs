use entity_core::prelude::*;

#[entity]
#[entity(local)]
struct Spark;

fn main() {}
