use entity_core::prelude::*;

#[entity]
struct Turret {
    yaw: f32,
}

#[entity]
impl Turret {
    #[rpc(all, from = viewers)]
    fn fire(&mut self) {}
}

fn main() {}
