use entity_core::prelude::*;

#[entity]
struct Turret;

impl Turret {
    #[phase(Export)]
    fn record(&mut self) {}
}

fn main() {}
