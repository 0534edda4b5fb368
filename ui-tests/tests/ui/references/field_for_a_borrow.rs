use entity_core::prelude::*;

#[entity]
struct Enemy;

#[entity]
struct Turret {
    seen: Option<&'static Enemy>,
}

fn main() {}
