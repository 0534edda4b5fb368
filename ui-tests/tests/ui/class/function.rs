use entity_core::prelude::*;

#[entity]
fn on_update() {}

fn main() {}
