//! Randomness with no state, so that bots and sparks need to remember nothing.

use std::hash::{DefaultHasher, Hash, Hasher};

/// A number from 0 up to 1, which is the same for the same key.
pub fn noise(key: impl Hash) -> f32 {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    (hasher.finish() >> 40) as f32 / (1 << 24) as f32
}
