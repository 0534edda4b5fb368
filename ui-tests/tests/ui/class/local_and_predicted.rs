use entity_core::prelude::*;

#[entity(local, predicted)]
struct Spark;

fn main() {}
