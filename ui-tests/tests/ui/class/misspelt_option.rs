use entity_core::prelude::*;

#[entity(singelton)]
struct Score;

fn main() {}
