use entity_core::prelude::*;

#[entity]
struct Turret {
    yaw: f32,
}

#[entity]
impl Turret {
    #[rpc(all)]
    fn fire(&mut self) -> bool {
        true
    }
}

fn main() {}
