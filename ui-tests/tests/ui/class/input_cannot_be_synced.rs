use entity_core::prelude::*;

struct Controls;

#[entity(input = Controls)]
struct Player;

fn main() {}
