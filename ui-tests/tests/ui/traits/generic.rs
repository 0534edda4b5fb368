use entity_core::prelude::*;

#[entity]
trait Holds<T> {}

fn main() {}
