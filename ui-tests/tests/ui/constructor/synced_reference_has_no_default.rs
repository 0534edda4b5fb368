use entity_core::prelude::*;

#[entity]
struct Turret {
    #[sync]
    target: EntityRef,
}

fn main() {}
