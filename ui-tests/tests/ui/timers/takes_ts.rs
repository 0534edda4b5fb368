use entity_core::prelude::*;

#[entity]
struct Mine {
    fuse: entity_core::Timer,
}

#[entity]
impl Mine {
    #[on_timer(fuse)]
    fn explode(&mut self, _ts: f32) {}
}

fn main() {}
