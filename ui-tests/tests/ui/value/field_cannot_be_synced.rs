use entity_core::prelude::*;

#[derive(SyncValue)]
enum Order {
    Hold,
    WaitUntil(std::time::Instant),
}

fn main() {}
