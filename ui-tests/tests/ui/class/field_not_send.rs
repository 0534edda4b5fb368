use entity_core::prelude::*;

#[entity]
struct Enemy {
    view: Option<std::rc::Rc<String>>,
}

fn game() -> WorldBuilder {
    World::builder().register::<Enemy>()
}

fn main() {}
