use entity_core::prelude::*;

#[entity]
struct Turret;

#[entity]
impl Turret {
    #[rpc(al)]
    fn fire(&mut self, _power: u8) {}
}

fn shot() -> entity_core::Rpc<Turret> {
    Turret::fire_rpc(3)
}

fn main() {}
