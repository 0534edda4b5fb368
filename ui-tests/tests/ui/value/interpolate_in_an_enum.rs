use entity_core::prelude::*;

#[derive(SyncValue)]
enum Stance {
    Standing,
    Leaning(#[sync(interpolate)] f32),
}

fn main() {}
