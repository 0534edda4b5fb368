use entity_core::prelude::*;

#[derive(SyncValue)]
struct Path {
    #[sync(skip, quantize = 0.1)]
    length: f32,
}

fn main() {}
