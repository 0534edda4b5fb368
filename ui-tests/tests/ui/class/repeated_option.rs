use entity_core::prelude::*;

#[entity(local, local)]
struct Spark;

fn main() {}
