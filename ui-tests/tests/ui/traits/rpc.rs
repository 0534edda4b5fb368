use entity_core::prelude::*;

#[entity]
trait Living {
    #[rpc(all)]
    fn hurt(&mut self);
}

fn main() {}
