#![deny(deprecated)]

use entity_core::prelude::*;

#[entity]
trait Living {
    fn on_update(&mut self) {}
}

fn main() {}
