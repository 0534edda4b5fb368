use entity_core::prelude::*;

#[entity]
struct Turret {
    yaw: f32,
}

#[entity]
impl Turret {
    #[rpc(server, from = anyone)]
    fn fire(&mut self) -> bool {
        true
    }
}

fn main() {
    let _: entity_core::Rpc<Turret, bool> = Turret::fire_rpc();
}
