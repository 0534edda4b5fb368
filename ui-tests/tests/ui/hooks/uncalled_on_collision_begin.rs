#![deny(deprecated)]

use entity_core::prelude::*;

#[entity]
struct Mine;

#[entity]
impl Mine {
    pub fn on_collision_begin(&mut self, _event: &entity_core::contact::CollisionBegin) {}
}

fn main() {}
