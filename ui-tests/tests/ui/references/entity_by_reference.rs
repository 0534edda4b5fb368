use entity_core::prelude::*;

#[entity]
struct Enemy;

#[entity]
struct Turret {
    #[sync]
    target: &'static Enemy,
}

fn main() {}
