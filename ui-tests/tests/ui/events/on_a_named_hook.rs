use entity_core::prelude::*;

#[entity]
struct Mine;

#[entity]
impl Mine {
    #[on_event]
    fn on_destroy(&mut self, _event: &Destroyed) {}
}

fn main() {}
