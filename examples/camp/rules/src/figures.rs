//! What each thing looks like, as data that any host can draw.

/// A rectangle in one colour. A figure is a list of them, each drawn over those before it.
#[derive(Clone, Copy, Debug)]
pub struct Patch {
    /// Red, green and blue.
    pub colour: [u8; 3],
    /// In metres from the thing's position, with y up.
    pub centre: [f32; 2],
    /// Its width and height.
    pub size: [f32; 2],
}

const fn patch(colour: [u8; 3], centre: [f32; 2], size: [f32; 2]) -> Patch {
    Patch { colour, centre, size }
}

const WOOD: [u8; 3] = [0x7a, 0x55, 0x30];
const DARK: [u8; 3] = [0x2a, 0x20, 0x18];
const FUR: [u8; 3] = [0xb8, 0xb8, 0xb8];

/// The field, with the cart's track.
pub const GROUND: &[Patch] = &[
    patch([0x2f, 0x4a, 0x2c], [0.0, 0.0], [28.0, 16.0]),
    patch([0x4a, 0x4a, 0x30], [0.0, -4.5], [21.0, 0.7]),
    patch([0x3d, 0x52, 0x30], [0.0, 0.0], [4.0, 3.0]),
];

/// A [`Campfire`](crate::Campfire).
pub const CAMPFIRE: &[Patch] = &[
    patch(WOOD, [0.0, -0.4], [1.2, 0.25]),
    patch([0xf0, 0x7a, 0x22], [0.0, 0.05], [0.7, 0.7]),
    patch([0xf0, 0x7a, 0x22], [0.1, 0.5], [0.25, 0.3]),
    patch([0xff, 0xd8, 0x60], [0.0, -0.18], [0.3, 0.2]),
];

/// A [`Chest`](crate::Chest).
pub const CHEST: &[Patch] = &[
    patch(WOOD, [0.0, 0.0], [1.1, 0.8]),
    patch(DARK, [0.0, 0.1], [1.1, 0.08]),
    patch(FUR, [0.0, 0.05], [0.18, 0.25]),
];

/// On a chest that has any.
pub const COINS: Patch = patch([0xe8, 0xc5, 0x47], [0.0, 0.5], [0.8, 0.2]);

/// A [`Cart`](crate::Cart).
pub const CART: &[Patch] = &[
    patch(WOOD, [0.0, -0.1], [2.2, 0.7]),
    patch(DARK, [-0.7, -0.5], [0.5, 0.5]),
    patch(DARK, [0.7, -0.5], [0.5, 0.5]),
];

/// A [`Wolf`](crate::Wolf).
pub const WOLF: &[Patch] = &[
    patch(FUR, [0.0, 0.0], [0.9, 0.4]),
    patch(FUR, [-0.33, -0.3], [0.14, 0.3]),
    patch(FUR, [0.33, -0.3], [0.14, 0.3]),
    patch(FUR, [0.55, 0.15], [0.35, 0.1]),
    patch(FUR, [-0.55, 0.2], [0.5, 0.3]),
    patch(FUR, [-0.4, 0.42], [0.12, 0.18]),
    patch(DARK, [-0.58, 0.25], [0.08, 0.08]),
];

/// A [`Hero`](crate::Hero).
pub const HERO: &[Patch] = &[
    patch(DARK, [0.0, -0.42], [0.36, 0.25]),
    patch([0x5a, 0xa9, 0xe6], [0.0, -0.05], [0.55, 0.55]),
    patch([0xf0, 0xc8, 0xa0], [0.0, 0.4], [0.35, 0.35]),
    patch(FUR, [0.38, 0.15], [0.08, 0.7]),
];

/// Over a [`Body`](crate::Body), at full health.
pub const HEALTH_BAR: Patch = patch([0xd8, 0x44, 0x44], [0.0, 0.8], [1.0, 0.1]);
