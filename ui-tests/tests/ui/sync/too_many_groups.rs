use entity_core::prelude::*;

#[entity]
struct Ship {
    #[sync(group = "deck 1")]
    deck_1: u8,
    #[sync(group = "deck 2")]
    deck_2: u8,
    #[sync(group = "deck 3")]
    deck_3: u8,
    #[sync(group = "deck 4")]
    deck_4: u8,
    #[sync(group = "deck 5")]
    deck_5: u8,
    #[sync(group = "deck 6")]
    deck_6: u8,
    #[sync(group = "deck 7")]
    deck_7: u8,
    #[sync(group = "deck 8")]
    deck_8: u8,
    #[sync(group = "deck 9")]
    deck_9: u8,
    #[sync(group = "deck 10")]
    deck_10: u8,
    #[sync(group = "deck 11")]
    deck_11: u8,
    #[sync(group = "deck 12")]
    deck_12: u8,
    #[sync(group = "deck 13")]
    deck_13: u8,
    #[sync(group = "deck 14")]
    deck_14: u8,
    #[sync(group = "deck 15")]
    deck_15: u8,
    #[sync(group = "deck 16")]
    deck_16: u8,
    #[sync(group = "deck 17")]
    deck_17: u8,
    #[sync(group = "deck 18")]
    deck_18: u8,
    #[sync(group = "deck 19")]
    deck_19: u8,
    #[sync(group = "deck 20")]
    deck_20: u8,
    #[sync(group = "deck 21")]
    deck_21: u8,
    #[sync(group = "deck 22")]
    deck_22: u8,
    #[sync(group = "deck 23")]
    deck_23: u8,
    #[sync(group = "deck 24")]
    deck_24: u8,
    #[sync(group = "deck 25")]
    deck_25: u8,
    #[sync(group = "deck 26")]
    deck_26: u8,
    #[sync(group = "deck 27")]
    deck_27: u8,
    #[sync(group = "deck 28")]
    deck_28: u8,
    #[sync(group = "deck 29")]
    deck_29: u8,
    #[sync(group = "deck 30")]
    deck_30: u8,
    #[sync(group = "deck 31")]
    deck_31: u8,
    #[sync(group = "deck 32")]
    deck_32: u8,
}

fn main() {}
