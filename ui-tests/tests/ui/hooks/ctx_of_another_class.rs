use entity_core::prelude::*;

#[entity]
struct Enemy;

#[entity]
struct Turret;

#[entity]
impl Turret {
    fn on_update(&mut self, _ctx: &mut Ctx<Enemy>) {}
}

fn main() {}
