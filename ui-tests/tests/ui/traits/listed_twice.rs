use entity_core::prelude::*;

#[entity]
trait Damageable {}

#[entity(implements(Damageable, Damageable))]
struct Enemy;

impl Damageable for Enemy {}

fn main() {}
