use entity_core::prelude::*;

#[entity(persistent)]
struct Score;

fn main() {}
