use entity_core::prelude::*;

#[entity]
struct Unit;

#[entity]
struct Turret {
    target: Option<&Unit>,
}

pub fn forget(world: &mut World) {
    world.spawn::<Turret>(|turret| turret.target = None);
}

fn main() {}
