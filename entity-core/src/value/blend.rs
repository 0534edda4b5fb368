//! Values between two ticks.

use std::f64::consts::TAU;

use super::{Blend, Layout, LeafKind};

impl Layout {
    /// Writes the words that lie `fraction` of the way between two rows to `out`. Only the leaves
    /// that have a [`Blend`] and are `wanted` (by word index) are written.
    pub fn blend(
        &self,
        [from, to]: [&[u32]; 2],
        fraction: f32,
        out: &mut [u32],
        wanted: impl Fn(usize) -> bool,
    ) {
        let fraction = f64::from(fraction);
        let mut leaves = self.leaves.iter().enumerate();
        while let Some((at, leaf)) = leaves.next() {
            let Some(blend) = leaf.blend else { continue };
            if !wanted(at) {
                continue;
            }
            if blend == Blend::Rotation {
                rotate(&from[at..at + 4], &to[at..at + 4], fraction, &mut out[at..at + 4]);
                leaves.nth(2);
            } else if leaf.kind == LeafKind::F32 {
                let [from, to] = [from, to].map(|row| f64::from(f32::from_bits(row[at])));
                out[at] = (mix(from, to, fraction, blend) as f32).to_bits();
            } else {
                let wide = |row: &[u32]| u64::from(row[at]) | u64::from(row[at + 1]) << 32;
                let [from, to] = [from, to].map(|row| f64::from_bits(wide(row)));
                let bits = mix(from, to, fraction, blend).to_bits();
                (out[at], out[at + 1]) = (bits as u32, (bits >> 32) as u32);
            }
        }
    }
}

fn mix(from: f64, to: f64, fraction: f64, blend: Blend) -> f64 {
    let short_way = |turn: f64| (to - from) - turn * ((to - from) / turn).round();
    let distance = match blend {
        Blend::Radians => short_way(TAU),
        Blend::Degrees => short_way(360.0),
        Blend::Linear | Blend::Rotation => to - from,
    };
    if fraction >= 1.0 || !distance.is_finite() { to } else { from + distance * fraction }
}

/// A normalised straight line, which over one tick is as good as an arc.
fn rotate(from: &[u32], to: &[u32], fraction: f64, out: &mut [u32]) {
    let [a, b] = [from, to].map(|row| [0, 1, 2, 3].map(|at| f64::from(f32::from_bits(row[at]))));
    let dot = |a: [f64; 4], b: [f64; 4]| (0..4).map(|at| a[at] * b[at]).sum::<f64>();
    let sign = dot(a, b).signum();
    let mixed = [0, 1, 2, 3].map(|at| a[at] * sign * (1.0 - fraction) + b[at] * fraction);
    let length = dot(mixed, mixed).sqrt();
    if length.is_normal() {
        out.copy_from_slice(&mixed.map(|part| ((part / length) as f32).to_bits()));
    } else {
        out.copy_from_slice(to);
    }
}
