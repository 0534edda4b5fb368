use entity_core::prelude::*;

#[entity]
struct Turret {
    yaw: f32,
}

#[entity]
impl Turret {
    #[rpc(server)]
    fn fire(&mut self) -> Option<&f32> {
        Some(&self.yaw)
    }
}

fn main() {
    let _ = Turret::fire_rpc();
}
