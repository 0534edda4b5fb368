use entity_core::prelude::*;

#[entity]
struct Turret;

#[entity(crate = engine)]
impl Turret {
    #[rpc(all)]
    fn fire(&mut self, _power: u8) {}
}

fn main() {}
