use entity_core::prelude::*;

#[entity(part)]
struct Body {
    #[sync]
    health: u16,
}

#[entity(part)]
struct Mind;

#[entity]
struct Wolf {
    #[part]
    mind: Mind,
}

pub fn body(wolf: EntityRef) {
    let _: EntityRef<Body> = EntityRef::<Wolf>::from_id(wolf.id()).upcast();
}

fn main() {}
