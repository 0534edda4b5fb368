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
            } else {
                let [from, to] = [from, to].map(|row| read_float(row, at, leaf.kind));
                write_float(out, at, leaf.kind, mix(from, to, fraction, blend));
            }
        }
    }

    /// Moves `out` by `fraction` of the way from one row to another, wherever it is itself. Only the
    /// leaves that have a [`Blend`] and differ by a finite amount are written.
    ///
    /// For this project's crates alone, and no promise.
    #[doc(hidden)]
    pub fn shift(&self, [from, to]: [&[u32]; 2], fraction: f32, out: &mut [u32]) {
        let fraction = f64::from(fraction);
        let mut leaves = self.leaves.iter().enumerate();
        while let Some((at, leaf)) = leaves.next() {
            let Some(blend) = leaf.blend else { continue };
            if blend == Blend::Rotation {
                turn(&from[at..at + 4], &to[at..at + 4], fraction, &mut out[at..at + 4]);
                leaves.nth(2);
                continue;
            }
            let [from, to, own] = [from, to, out].map(|row| read_float(row, at, leaf.kind));
            let distance = distance(from, to, blend);
            if distance.is_finite() && distance != 0.0 {
                write_float(out, at, leaf.kind, own + distance * fraction);
            }
        }
    }
}

/// A float of one word or two.
fn read_float(row: &[u32], at: usize, kind: LeafKind) -> f64 {
    if kind == LeafKind::F32 {
        f64::from(f32::from_bits(row[at]))
    } else {
        f64::from_bits(u64::from(row[at]) | u64::from(row[at + 1]) << 32)
    }
}

fn write_float(row: &mut [u32], at: usize, kind: LeafKind, value: f64) {
    if kind == LeafKind::F32 {
        row[at] = (value as f32).to_bits();
    } else {
        (row[at], row[at + 1]) = (value.to_bits() as u32, (value.to_bits() >> 32) as u32);
    }
}

/// From one value to another, an angle the short way round.
fn distance(from: f64, to: f64, blend: Blend) -> f64 {
    let short_way = |turn: f64| (to - from) - turn * ((to - from) / turn).round();
    match blend {
        Blend::Radians => short_way(TAU),
        Blend::Degrees => short_way(360.0),
        Blend::Linear | Blend::Rotation => to - from,
    }
}

fn mix(from: f64, to: f64, fraction: f64, blend: Blend) -> f64 {
    let distance = distance(from, to, blend);
    if fraction >= 1.0 || !distance.is_finite() { to } else { from + distance * fraction }
}

/// A normalised straight line, which over one tick is as good as an arc.
fn rotate(from: &[u32], to: &[u32], fraction: f64, out: &mut [u32]) {
    let [a, b] = [from, to].map(quaternion);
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

/// Turns `out` by `fraction` of the rotation that leads from one quaternion to another.
fn turn(from: &[u32], to: &[u32], fraction: f64, out: &mut [u32]) {
    if from == to {
        return;
    }
    let mut partway = [0; 4];
    rotate(from, to, fraction, &mut partway);
    let [x, y, z, w] = quaternion(from);
    let turned = product(product(quaternion(&partway), [-x, -y, -z, w]), quaternion(out));
    let length = turned.iter().map(|part| part * part).sum::<f64>().sqrt();
    if length.is_normal() {
        out.copy_from_slice(&turned.map(|part| ((part / length) as f32).to_bits()));
    }
}

/// Its parts are x, y, z and w.
fn quaternion(words: &[u32]) -> [f64; 4] {
    [0, 1, 2, 3].map(|at| f64::from(f32::from_bits(words[at])))
}

/// The rotation that is `b` and then `a`.
fn product([ax, ay, az, aw]: [f64; 4], [bx, by, bz, bw]: [f64; 4]) -> [f64; 4] {
    [
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    ]
}
