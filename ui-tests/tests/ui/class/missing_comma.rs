use entity_core::prelude::*;

#[entity(singleton local)]
struct Camera;

fn main() {}
