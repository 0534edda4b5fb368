//! Arithmetic on quantized quaternions, which gives the same bits on every machine.
//!
//! Its floats start as whole numbers, and meet only operations that IEEE 754 defines exactly.

/// The words of a quaternion.
pub(super) const PARTS: usize = 4;

/// A quaternion's parts, in steps and two's complement.
pub(super) type Parts = [u32; PARTS];

/// Where a row has a quantized quaternion.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rotation {
    /// The index of its first word.
    pub(super) word: usize,
    /// How many steps long a rotation is.
    unit: f64,
}

impl Rotation {
    pub(super) fn new(word: usize, step: f64) -> Self {
        Self { word, unit: step.recip() }
    }

    #[inline]
    pub(super) fn of(self, row: &[u32]) -> Parts {
        std::array::from_fn(|part| row[self.word + part])
    }

    #[inline]
    pub(super) fn set(self, row: &mut [u32], parts: Parts) {
        row[self.word..self.word + PARTS].copy_from_slice(&parts);
    }

    /// How large the fourth part of a rotation is.
    #[inline]
    pub(super) fn missing_part(self, [x, y, z]: [u32; 3]) -> u32 {
        let known = [x, y, z, 0];
        rounded((self.unit * self.unit - dot(known, known)).max(0.0).sqrt())
    }
}

#[inline]
pub(super) fn negated(parts: Parts) -> Parts {
    parts.map(u32::wrapping_neg)
}

/// Whether `parts` would be nearer to `other` if they were negated. Zeros stand for no rotation.
#[inline]
pub(super) fn opposes(other: Parts, parts: Parts) -> bool {
    if other == [0; PARTS] { (parts[PARTS - 1] as i32) < 0 } else { dot(other, parts) < 0.0 }
}

/// `parts`, made as long as `other`.
#[inline]
pub(super) fn scaled_like(parts: Parts, other: Parts) -> Parts {
    let scale = (dot(other, other) / dot(parts, parts).max(1.0)).sqrt();
    parts.map(|part| rounded(f64::from(part as i32) * scale))
}

#[inline]
fn dot(left: Parts, right: Parts) -> f64 {
    let product = |part: usize| f64::from(left[part] as i32) * f64::from(right[part] as i32);
    product(0) + product(1) + product(2) + product(3)
}

/// The cast drops the fraction. `round` would be a library call on some processors.
#[inline]
fn rounded(value: f64) -> u32 {
    (value + 0.5_f64.copysign(value)) as i32 as u32
}
