use entity_core::prelude::*;

#[derive(SyncValue)]
struct Chat<'a> {
    text: &'a str,
}

fn main() {}
