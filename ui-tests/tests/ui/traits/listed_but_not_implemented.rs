use entity_core::prelude::*;

#[entity]
trait Damageable {}

#[entity(implements(Damageable))]
struct Enemy;

fn main() {}
