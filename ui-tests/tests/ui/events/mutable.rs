use entity_core::prelude::*;

#[entity]
struct Mine;

#[entity]
impl Mine {
    #[on_event]
    fn arm(&mut self, _ctx: &mut Ctx<Self>, _event: &mut Destroyed) {}
}

fn main() {}
