use entity_core::prelude::*;

#[entity]
struct Spawner<T: Default> {
    #[init(T::default())]
    template: T,
}

#[entity]
impl<T: Default> Spawner<T> {
    fn on_update(&mut self) {}
}

fn game() -> WorldBuilder {
    World::builder().register::<Spawner<u8>>()
}

fn main() {}
