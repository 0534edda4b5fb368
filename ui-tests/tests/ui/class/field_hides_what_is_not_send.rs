use entity_core::prelude::*;

struct Sprite(std::rc::Rc<String>);

#[entity]
struct Enemy {
    view: Option<Sprite>,
}

fn main() {}
