use entity_core::prelude::*;

#[entity]
trait Damageable {}

#[entity]
struct Enemy;

#[entity]
impl Damageable for Enemy {}

fn main() {}
