use entity_core::prelude::*;

#[entity]
struct Mine;

#[entity]
impl Mine {
    #[on_event]
    fn arm(&mut self, _first: &Destroyed, _second: &u8) {}
}

fn main() {}
