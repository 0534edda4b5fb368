use entity_core::prelude::*;

#[entity]
struct Turret;

#[entity]
impl Turret {
    fn on_update(&mut self) {}
}

#[entity]
impl Turret {
    fn on_destroy(&mut self) {}
}

fn main() {}
