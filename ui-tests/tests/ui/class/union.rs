use entity_core::prelude::*;

#[entity]
union Bits {
    float: f32,
    int: u32,
}

fn main() {}
