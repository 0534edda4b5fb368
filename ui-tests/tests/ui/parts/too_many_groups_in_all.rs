use entity_core::prelude::*;

#[entity(part)]
struct Bag {
    #[sync(group = "g1")]
    f1: u8,
    #[sync(group = "g2")]
    f2: u8,
    #[sync(group = "g3")]
    f3: u8,
    #[sync(group = "g4")]
    f4: u8,
    #[sync(group = "g5")]
    f5: u8,
    #[sync(group = "g6")]
    f6: u8,
    #[sync(group = "g7")]
    f7: u8,
    #[sync(group = "g8")]
    f8: u8,
    #[sync(group = "g9")]
    f9: u8,
    #[sync(group = "g10")]
    f10: u8,
    #[sync(group = "g11")]
    f11: u8,
    #[sync(group = "g12")]
    f12: u8,
    #[sync(group = "g13")]
    f13: u8,
    #[sync(group = "g14")]
    f14: u8,
    #[sync(group = "g15")]
    f15: u8,
    #[sync(group = "g16")]
    f16: u8,
    #[sync(group = "g17")]
    f17: u8,
    #[sync(group = "g18")]
    f18: u8,
    #[sync(group = "g19")]
    f19: u8,
    #[sync(group = "g20")]
    f20: u8,
    #[sync(group = "g21")]
    f21: u8,
    #[sync(group = "g22")]
    f22: u8,
    #[sync(group = "g23")]
    f23: u8,
    #[sync(group = "g24")]
    f24: u8,
    #[sync(group = "g25")]
    f25: u8,
    #[sync(group = "g26")]
    f26: u8,
    #[sync(group = "g27")]
    f27: u8,
    #[sync(group = "g28")]
    f28: u8,
    #[sync(group = "g29")]
    f29: u8,
    #[sync(group = "g30")]
    f30: u8,
    #[sync(group = "g31")]
    f31: u8,
}

#[entity]
struct Hero {
    #[part]
    bag: Bag,
    #[sync(group = "secret")]
    plan: u8,
}

fn main() {}
