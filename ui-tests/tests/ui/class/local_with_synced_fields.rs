use entity_core::prelude::*;

#[entity(local)]
struct Spark {
    #[sync]
    heat: f32,
    #[sync]
    size: f32,
}

fn main() {}
