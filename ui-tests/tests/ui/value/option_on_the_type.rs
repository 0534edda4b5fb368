use entity_core::prelude::*;

#[derive(SyncValue)]
#[sync(quantize = 0.1)]
struct Position(f32, f32);

fn main() {}
