use entity_core::prelude::*;

#[entity]
struct Enemy {
    #[sync]
    health: u16,
}

#[entity]
impl Enemy {
    #[on_change(health)]
    fn flash(&mut self, _old: u16) {}
}

fn main() {}
