use entity_core::prelude::*;

#[entity]
struct Turret {
    yaw: f32,
}

#[entity]
impl Turret {
    #[rpc(all)]
    fn say(&mut self, _text: &str) {}
}

fn main() {}
