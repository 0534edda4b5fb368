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
    #[on_ride(cart)]
    fn sit(&mut self, _cart: &mut Cart) {}
}

fn main() {}
