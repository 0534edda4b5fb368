use entity_core::prelude::*;

#[entity(part)]
struct Body {
    shared: std::rc::Rc<u8>,
}

#[entity]
struct Wolf {
    #[part]
    body: Body,
}

pub fn game() -> WorldBuilder {
    World::builder().register::<Wolf>()
}

fn main() {}
