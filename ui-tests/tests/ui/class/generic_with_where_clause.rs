use entity_core::prelude::*;

#[entity]
struct Spawner<T>
where
    T: Default,
{
    #[init(T::default())]
    template: T,
}

#[entity]
impl<T> Spawner<T>
where
    T: Default,
{
    fn on_update(&mut self) {}
}

fn main() {}
