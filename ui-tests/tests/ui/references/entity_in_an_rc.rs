use std::rc::Rc;

use entity_core::prelude::*;

#[entity]
struct Enemy;

#[entity]
struct Turret {
    #[sync]
    target: Rc<Enemy>,
}

fn main() {}
