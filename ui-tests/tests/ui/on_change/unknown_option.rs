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
    #[on_change(cart, predict = true)]
    fn show(&mut self) {}
}

fn main() {}
