use entity_core::prelude::*;

#[entity]
struct Cart;

#[entity]
struct Hero {
    #[sync]
    cart: u32,
}

#[entity]
impl Hero {
    #[on_ride(cart)]
    fn sit(&mut self, _cart: &Cart) {}
}

fn main() {}
