use entity_core::prelude::*;

struct Turret {
    yaw: f32,
}

#[entity]
impl Turret {
    fn on_update(&mut self, _ctx: &mut Ctx<Self>) {}

    #[on_change(yaw)]
    fn creak(&mut self) {}

    #[rpc(all)]
    fn fire(&mut self, _power: u8) {}
}

fn main() {}
