use entity_core::prelude::*;

#[derive(SyncValue)]
enum Order {
    Hold,
    #[sync(skip)]
    Debug(u8),
}

fn main() {}
