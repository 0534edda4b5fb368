use entity_core::prelude::*;

#[entity]
struct Turret {
    yaw: f32,
}

#[entity]
impl Turret {
    #[rpc(all)]
    fn fire(&mut self, _at: std::time::Instant) {}
}

fn main() {}
