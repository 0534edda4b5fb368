use entity_core::prelude::*;

#[derive(SyncValue)]
struct Controls {
    #[sync(press)]
    at: Option<std::time::Instant>,
}

fn main() {}
