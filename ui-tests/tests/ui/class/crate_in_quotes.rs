use entity_core::prelude::*;

#[entity(crate = "entity_core")]
struct Score;

fn main() {}
