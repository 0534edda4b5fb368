use entity_core::prelude::*;

#[derive(Default, SyncValue)]
struct Slot<T>(Option<T>);

#[entity]
struct Player {
    #[sync]
    since: Slot<std::time::Instant>,
}

fn main() {}
