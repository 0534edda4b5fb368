use entity_core::prelude::*;

#[derive(Default, serde::Serialize)]
struct Gem;

#[entity(save)]
struct Chest {
    #[save]
    gems: [Gem; 3],
}

fn main() {}
