use entity_core::prelude::*;

#[derive(Clone, SyncValue)]
#[sync(as = u32)]
struct Colour([u8; 4]);

fn main() {}
