use entity_core::prelude::*;

#[derive(SyncValue)]
union Bits {
    float: f32,
    int: u32,
}

fn main() {}
