use entity_core::prelude::*;

#[entity]
struct Enemy {
    #[sync]
    health: u16,
}

#[entity]
impl Enemy {
    #[on_change(helth)]
    fn flash(&mut self, _change: Change<u16>) {}
}

fn main() {}
