use entity_core::prelude::*;

#[derive(SyncValue)]
struct Path {
    steps: Vec<u8>,
    #[sync(skip)]
    found_at: std::time::Instant,
}

fn main() {}
