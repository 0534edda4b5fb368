use entity_core::prelude::*;

#[entity]
struct Turret {
    yaw: f32,
}

#[entity]
impl Turret {
    #[rpc(server)]
    fn fire(&mut self) -> std::borrow::Cow<'_, str> {
        "bang".into()
    }
}

fn main() {
    let _ = Turret::fire_rpc();
}
