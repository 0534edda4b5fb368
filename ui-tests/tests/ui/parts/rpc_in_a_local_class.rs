use entity_core::prelude::*;

#[entity(part)]
struct Voice;

#[entity]
impl Voice {
    #[rpc(all)]
    fn howl(&mut self) {}
}

#[entity(local)]
struct Ghost {
    #[part]
    voice: Voice,
}

fn main() {}
