//! The entity that every library stores, and its seeded starting state.

#[cfg(feature = "peers")]
use {
    bevy::prelude::Component,
    serde::{Deserialize, Serialize},
};

/// Seconds per tick, at 50 Hz.
const DT: f32 = 0.02;

#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "peers", derive(Component, Serialize, Deserialize))]
pub struct Position {
    pub x: f32,
    pub y: f32,
    pub z: f32,
    pub yaw: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "peers", derive(Component, Serialize, Deserialize))]
pub struct Health(pub u16);

/// Never replicated.
#[derive(Clone, Copy)]
#[cfg_attr(feature = "peers", derive(Component))]
pub struct Velocity(pub [f32; 3]);

impl Position {
    #[inline]
    pub fn advance(&mut self, Velocity([x, y, z]): &Velocity) {
        self.x += x * DT;
        self.y += y * DT;
        self.z += z * DT;
        self.yaw += 0.01;
    }
}

#[derive(Clone, Copy)]
pub struct Mover {
    pub position: Position,
    pub health: Health,
    pub velocity: Velocity,
}

#[cfg(feature = "peers")]
impl Mover {
    /// The same entity in the shape that an ECS takes.
    pub fn components(self) -> (Position, Health, Velocity) {
        (self.position, self.health, self.velocity)
    }
}

/// SplitMix64, so that another benchmark can build the very same world without a dependency.
pub struct Rng(u64);

impl Rng {
    pub fn seeded() -> Self {
        Self(1)
    }

    fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let a = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let b = (a ^ (a >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        b ^ (b >> 31)
    }

    pub fn below(&mut self, end: usize) -> usize {
        (self.bits() % end as u64) as usize
    }

    /// Three numbers, each uniform in `-limit..limit`.
    pub fn vector(&mut self, limit: f32) -> [f32; 3] {
        [(); 3].map(|()| ((self.bits() >> 40) as f32 / (1 << 23) as f32 - 1.0) * limit)
    }

    pub fn mover(&mut self) -> Mover {
        let [x, y, z] = self.vector(500.0);
        Mover {
            position: Position { x, y, z, yaw: 0.0 },
            health: Health(100),
            velocity: Velocity(self.vector(5.0)),
        }
    }

    pub fn movers(&mut self, count: usize) -> Vec<Mover> {
        (0..count).map(|_| self.mover()).collect()
    }
}

/// The `keys` in a seeded random order, with repeats.
pub fn shuffled<K: Copy>(keys: impl Iterator<Item = K>) -> Vec<K> {
    let (keys, mut rng): (Vec<K>, _) = (keys.collect(), Rng::seeded());
    (0..keys.len()).map(|_| keys[rng.below(keys.len())]).collect()
}
