use entity_core::prelude::*;

#[entity]
struct Turret {
    yaw: f32,
}

#[entity]
impl Turret {
    #[rpc(server)]
    fn fire(&mut self) -> std::time::Instant {
        std::time::Instant::now()
    }
}

fn main() {
    let _ = Turret::fire_rpc();
}
