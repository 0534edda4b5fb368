use entity_core::prelude::*;

#[entity]
struct Mine;

#[entity]
impl Mine {
    #[on_event(any)]
    fn arm(&mut self, _event: &Destroyed) {}
}

fn main() {}
