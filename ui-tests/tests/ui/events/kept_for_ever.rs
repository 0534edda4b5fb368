use entity_core::prelude::*;

#[entity]
struct Mine;

#[entity]
impl Mine {
    #[on_event]
    fn hear(&mut self, _: &'static u8) {}
}

fn main() {}
