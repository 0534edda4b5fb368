use entity_core::prelude::*;

#[derive(Clone, Default)]
struct Metres(f32);

#[entity]
struct Player {
    #[sync(as = f32)]
    height: Metres,
}

fn main() {}
