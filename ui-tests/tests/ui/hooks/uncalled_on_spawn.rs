#![deny(deprecated)]

use entity_core::prelude::*;

#[entity]
struct Mine;

#[entity]
impl Mine {
    pub fn on_spawn(&mut self, _at: u8) {}
}

fn main() {}
