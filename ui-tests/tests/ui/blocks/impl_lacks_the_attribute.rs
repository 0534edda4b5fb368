use entity_core::prelude::*;

#[entity]
struct Turret;

impl Turret {
    fn on_update(&mut self) {}
}

fn main() {}
