use entity_core::prelude::*;

#[entity]
struct Cart;

#[entity]
struct Hero {
    #[sync]
    cart: Option<EntityRef<Cart>>,
}

#[entity]
impl Hero {
    #[on_ride]
    fn sit(&mut self, _cart: &Cart) {}
}

fn main() {}
