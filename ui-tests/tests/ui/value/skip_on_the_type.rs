use entity_core::prelude::*;

#[derive(SyncValue)]
#[sync(skip)]
struct Path {
    length: f32,
}

fn main() {}
