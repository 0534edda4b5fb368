use entity_core::prelude::*;

#[entity]
struct Mine {
    fuse: Option<entity_core::Timer>,
}

#[entity]
impl Mine {
    #[on_timer(fuse)]
    fn explode(&mut self) {}
}

fn main() {}
