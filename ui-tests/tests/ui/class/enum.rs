use entity_core::prelude::*;

#[entity]
enum Door {
    Open,
    Closed,
}

#[entity]
impl Door {
    fn on_update(&mut self) {}
}

fn main() {}
