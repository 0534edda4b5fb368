use entity_core::prelude::*;

#[entity]
struct Enemy {
    #[sync]
    health: u16,
    speed:
}

#[entity]
impl Enemy {
    #[on_change(health)]
    fn flash(&mut self) {}
}

fn main() {}
