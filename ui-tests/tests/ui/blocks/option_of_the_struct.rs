use entity_core::prelude::*;

#[entity]
struct Score;

#[entity(singleton)]
impl Score {}

fn main() {}
