use entity_core::prelude::*;

#[entity]
struct Enemy;

#[entity]
struct Turret<'a> {
    #[sync]
    target: &'a Enemy,
}

fn main() {}
