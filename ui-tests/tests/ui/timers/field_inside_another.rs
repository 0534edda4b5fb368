use entity_core::prelude::*;

#[entity]
struct Mine {
    fuse: (entity_core::Timer, u8),
}

#[entity]
impl Mine {
    #[on_timer(fuse.0)]
    fn explode(&mut self) {}
}

fn main() {}
