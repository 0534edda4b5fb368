use entity_core::prelude::*;

#[derive(SyncValue)]
struct Cached<T> {
    key: u32,
    #[sync(skip)]
    cache: T,
}

#[entity]
struct Clock {
    #[sync]
    started: Option<Cached<std::time::Instant>>,
}

fn main() {}
