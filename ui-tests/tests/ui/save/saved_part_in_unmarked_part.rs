use entity_core::prelude::*;

#[entity(part, save)]
struct Purse {
    #[save]
    coins: u32,
}

#[entity(part)]
struct Belt {
    #[part]
    purse: Purse,
}

#[entity(save)]
struct Hero {
    #[part]
    belt: Belt,
}

fn main() {}
