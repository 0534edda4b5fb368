use entity_core::prelude::*;

#[derive(SyncValue)]
struct Path {
    #[sync(skip = true)]
    length: f32,
}

fn main() {}
