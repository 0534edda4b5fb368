use entity_core::prelude::*;

#[entity(part)]
struct Body {
    #[sync]
    health: u16,
}

#[entity]
struct Wolf {
    #[part]
    body: Body,
}

#[entity]
impl Wolf {
    #[on_change(body.health)]
    fn howl(&mut self) {}
}

fn main() {}
