use entity_core::prelude::*;

#[entity]
struct Mine;

#[entity]
impl Mine {
    #[on_event(all)]
    fn hear(&mut self, _from: EntityRef, _: &u8) {}
}

fn main() {}
