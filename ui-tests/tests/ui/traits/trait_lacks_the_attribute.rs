use entity_core::prelude::*;

trait Damageable {}

#[entity(implements(Damageable))]
struct Enemy;

impl Damageable for Enemy {}

fn main() {}
