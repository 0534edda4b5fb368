use entity_core::prelude::*;

#[entity]
struct Mine {
    fuse: entity_core::Timer,
}

#[entity]
impl Mine {
    #[on_timer(fuse)]
    fn explode(&mut self) {}

    #[on_timer(fuse)]
    fn flash(&mut self) {}
}

fn main() {}
