use entity_core::prelude::*;

#[entity]
struct Enemy;

#[entity]
struct Turret {
    #[sync]
    target: Option<Box<Enemy>>,
}

fn main() {}
