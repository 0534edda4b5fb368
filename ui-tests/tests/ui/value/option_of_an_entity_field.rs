use entity_core::prelude::*;

#[derive(SyncValue)]
struct Wallet {
    #[sync(owner_only)]
    gold: u32,
}

fn main() {}
