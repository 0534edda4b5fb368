use entity_core::prelude::*;

#[entity]
struct Mine;

#[entity]
impl Mine {
    #[on_event]
    fn arm(&mut self, _event: &dyn std::any::Any) {}
}

fn main() {}
