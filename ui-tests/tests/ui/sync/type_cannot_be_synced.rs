use entity_core::prelude::*;

#[derive(Default)]
struct Inventory;

#[entity]
struct Player {
    #[sync]
    inventory: Inventory,
}

#[entity]
impl Player {
    #[on_change(inventory)]
    fn redraw(&mut self) {}
}

fn main() {}
