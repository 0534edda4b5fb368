use entity_core::prelude::*;

#[entity]
struct Turret {
    yaw: f32,
}

#[entity]
impl Turret {
    fn on_parent_changed(&mut self, _old: EntityRef) {}
}

fn main() {}
