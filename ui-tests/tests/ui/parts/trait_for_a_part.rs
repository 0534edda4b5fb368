use entity_core::prelude::*;

#[entity]
trait Placed {}

pub fn slow(builder: WorldBuilder) -> WorldBuilder {
    builder.bind::<dyn Placed>("on_update", Binding::new())
}

fn main() {}
