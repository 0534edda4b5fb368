use entity_core::prelude::*;

#[entity(local)]
struct Spark;

#[entity]
impl Spark {
    #[rpc(all)]
    fn flare(&mut self) {}
}

fn main() {}
