use entity_core::prelude::*;

#[entity]
struct Enemy {
    max_health: u16,
    #[init(self.max_health)]
    health: u16,
}

fn main() {}
