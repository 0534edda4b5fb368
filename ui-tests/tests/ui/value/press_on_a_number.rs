use entity_core::prelude::*;

#[derive(SyncValue)]
struct Controls {
    #[sync(press)]
    throttle: f32,
}

fn main() {}
