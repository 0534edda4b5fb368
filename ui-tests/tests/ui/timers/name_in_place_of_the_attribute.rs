#![deny(deprecated)]

use entity_core::prelude::*;

#[entity]
struct Mine;

#[entity]
impl Mine {
    pub fn on_timer(&mut self) {}
}

fn main() {}
