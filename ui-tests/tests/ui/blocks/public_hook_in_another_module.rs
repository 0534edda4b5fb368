use entity_core::prelude::*;

#[entity]
struct Turret;

mod aiming {
    impl super::Turret {
        pub fn on_late_update(&mut self) {}
    }
}

fn main() {}
