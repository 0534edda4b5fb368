use entity_core::prelude::*;

#[entity(singleton = true)]
struct Score;

fn main() {}
