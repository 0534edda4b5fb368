use entity_core::prelude::*;

#[entity]
trait Placed {
    fn position(&self) -> [f32; 2];
}

pub fn config() -> entity_net::Config {
    entity_net::Config::new().position::<dyn Placed>(|it| it.position())
}

fn main() {}
