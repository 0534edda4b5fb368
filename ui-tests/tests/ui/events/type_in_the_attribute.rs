use entity_core::prelude::*;

#[entity]
struct Mine;

#[entity]
impl Mine {
    #[on_event(Destroyed)]
    fn arm(&mut self) {}
}

fn main() {}
