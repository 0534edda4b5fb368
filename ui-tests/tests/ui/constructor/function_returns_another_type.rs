use entity_core::prelude::*;

fn seed(identity: Identity) -> bool {
    identity.id().index() == 0
}

#[entity]
struct Tree {
    #[init(with = seed)]
    seed: u64,
}

fn main() {}
