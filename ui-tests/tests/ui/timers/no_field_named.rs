use entity_core::prelude::*;

#[entity]
struct Mine {
    fuse: entity_core::Timer,
}

#[entity]
impl Mine {
    #[on_timer]
    fn explode(&mut self) {}
}

fn main() {}
