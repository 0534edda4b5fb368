//! Carries values on in a straight line through two ticks that the client has.
//!
//! Words are taken as whole numbers. Those of an exact float are evenly spaced between two powers
//! of two, so the line holds for them too. Only a line that passes such a power is worked out in floats.

use super::births::Births;
use super::bits::{BitReader, BitWriter};
use super::block::seats_in;
use super::codec::Codec;
use super::rotation::{PARTS, negated, opposes, scaled_like};
use super::{Decoded, Malformed};

/// The most ticks that a line's two points are apart by choice.
const LONGEST_USUAL_GAP: u64 = 4;

/// The bits after the point in a ratio.
const FRACTION_BITS: u32 = 24;

const F32_MANTISSA_BITS: u32 = f32::MANTISSA_DIGITS - 1;

/// A second baseline, and how to go on from it through the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Trend {
    /// How many ticks before the baseline it is: one or more.
    pub(crate) gap: u32,
    /// In how many ticks the values changed from there to the baseline, which is one or more, and
    /// in how many since. That is not every tick if a slower runner moves them.
    pub(crate) steps_before: u32,
    pub(crate) steps_after: u32,
}

/// For rows of which some were spawned between the two baselines, and so have a shorter line.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Young<'a> {
    pub(crate) births: &'a Births,
    /// The seats of the rows.
    pub(crate) seats: u64,
    /// The tick of the later baseline.
    pub(crate) baseline: u64,
}

impl Trend {
    /// The best gap for a baseline of this age. A short one follows a curve, and a long one evens
    /// out the rounding of its ends.
    #[inline]
    pub(crate) fn usual_gap(age: u64) -> u64 {
        age.div_ceil(2).min(LONGEST_USUAL_GAP).next_power_of_two().min(age)
    }

    fn in_every_tick(gap: u32, age: u32) -> Self {
        Self { gap, steps_before: gap, steps_after: age }
    }

    /// Writes the trend of a baseline that is `age` ticks old.
    pub(super) fn write(self, out: &mut BitWriter, age: u32) {
        let is_usual = self == Self::in_every_tick(Self::usual_gap(age.into()) as u32, age);
        out.flag(is_usual);
        if is_usual {
            return;
        }
        out.small(self.gap - 1);
        let is_uneven = self != Self::in_every_tick(self.gap, age);
        out.flag(is_uneven);
        if is_uneven {
            out.small(self.steps_before - 1);
            out.small(self.steps_after);
        }
    }

    pub(super) fn read(input: &mut BitReader<'_>, age: u32) -> Decoded<Self> {
        let positive = |input: &mut BitReader<'_>| {
            input.small()?.checked_add(1).ok_or(Malformed("a trend is out of range"))
        };
        let is_usual = input.flag()?;
        if is_usual {
            return Ok(Self::in_every_tick(Self::usual_gap(age.into()) as u32, age));
        }
        let gap = positive(input)?;
        let is_uneven = input.flag()?;
        if is_uneven {
            return Ok(Self { gap, steps_before: positive(input)?, steps_after: input.small()? });
        }
        Ok(Self::in_every_tick(gap, age))
    }

    /// Turns the words of the `earlier` rows into those to expect after the `baseline`'s.
    pub(crate) fn carry_on(
        self,
        codec: &Codec,
        earlier: &mut [u32],
        baseline: &[u32],
        young: Option<Young<'_>>,
    ) {
        let Some(Young { births, seats, baseline: tick }) = young else {
            return self.carry_on_alike(codec, earlier, baseline);
        };
        let width = codec.shape().words().max(1);
        let rows = earlier.chunks_exact_mut(width).zip(baseline.chunks_exact(width));
        for ((earlier, baseline), seat) in rows.zip(seats_in(seats)) {
            let (mut trend, age) = (self, tick.saturating_sub(births.tick_of(seat)));
            if age < self.gap.into() {
                trend.steps_before = (age as u32).min(self.steps_before).max(1);
            }
            trend.carry_on_alike(codec, earlier, baseline);
        }
    }

    fn carry_on_alike(self, codec: &Codec, earlier: &mut [u32], baseline: &[u32]) {
        let width = codec.shape().words();
        for rotation in codec.root().rotations() {
            for (earlier, old) in earlier.chunks_exact_mut(width).zip(baseline.chunks_exact(width))
            {
                if opposes(rotation.of(old), rotation.of(earlier)) {
                    rotation.set(earlier, negated(rotation.of(earlier)));
                }
            }
        }
        self.extend_lines(codec, earlier, baseline);
        // A straight line leaves the sphere that rotations are on.
        for rotation in codec.root().rotations() {
            for (new, old) in earlier.chunks_exact_mut(width).zip(baseline.chunks_exact(width)) {
                let [new_parts, old_parts] = [rotation.of(new), rotation.of(old)];
                if new_parts != old_parts && old_parts != [0; PARTS] {
                    rotation.set(new, scaled_like(new_parts, old_parts));
                }
            }
        }
    }

    fn extend_lines(self, codec: &Codec, earlier: &mut [u32], baseline: &[u32]) {
        let line = Line::of(self);
        // The usual division is a shift, with which several words can be worked out at once.
        if self.steps_before.is_power_of_two() {
            let (shift, half) = (self.steps_before.ilog2(), self.steps_before / 2);
            line.extend_all(codec, earlier, baseline, |earlier, old| {
                let travel = old.wrapping_sub(earlier).wrapping_mul(self.steps_after);
                old.wrapping_add((travel.wrapping_add(half) as i32 >> shift) as u32)
            });
        } else {
            line.extend_all(codec, earlier, baseline, |earlier, old| line.extend(earlier, old));
        }
    }
}

/// The bits in which the words, taken as floats, differ in their sign or their power of two.
#[inline]
fn exponent_changes(earlier: u32, old: u32, new: u32) -> u32 {
    ((earlier ^ old) | (old ^ new)) >> F32_MANTISSA_BITS
}

/// How many times as far to go on from a baseline as it is from the earlier one.
#[derive(Clone, Copy, Debug)]
struct Line {
    /// With [`FRACTION_BITS`] after the point.
    ratio: i64,
}

impl Line {
    fn of(trend: Trend) -> Self {
        let steps_after = i64::from(trend.steps_after) << FRACTION_BITS;
        Self { ratio: steps_after / i64::from(trend.steps_before) }
    }

    /// Applies `extend` to each word, but for the floats for which whole numbers will not do.
    #[inline]
    fn extend_all(
        self,
        codec: &Codec,
        earlier: &mut [u32],
        baseline: &[u32],
        extend: impl Fn(u32, u32) -> u32,
    ) {
        const PIECE: usize = 8;
        let (floats, width) = (codec.root().exact_f32s(), codec.shape().words());
        if floats.is_empty() {
            return earlier.iter_mut().zip(baseline).for_each(|(it, &old)| *it = extend(*it, old));
        }
        let with_care = |first: usize, words: &mut [u32]| {
            for (at, word) in (first..).zip(words) {
                let (old, new) = (baseline[at], extend(*word, baseline[at]));
                let is_uneven_float = exponent_changes(*word, old, new) != 0
                    && floats.binary_search(&(at % width)).is_ok();
                *word = if is_uneven_float { self.extend_float(*word, old) } else { new };
            }
        };
        let (pieces, rest) = earlier.as_chunks_mut::<PIECE>();
        for (at, (words, old)) in pieces.iter_mut().zip(baseline.as_chunks::<PIECE>().0).enumerate()
        {
            let new: [u32; PIECE] = std::array::from_fn(|at| extend(words[at], old[at]));
            let changes = (0..PIECE).map(|at| exponent_changes(words[at], old[at], new[at]));
            match changes.fold(0, |all, changes| all | changes) {
                0 => *words = new,
                _ => with_care(at * PIECE, words),
            }
        }
        with_care(baseline.len() - rest.len(), rest);
    }

    #[inline]
    fn extend(self, earlier: u32, old: u32) -> u32 {
        let step = i64::from(old.wrapping_sub(earlier) as i32);
        let half = 1 << (FRACTION_BITS - 1);
        old.wrapping_add((step.wrapping_mul(self.ratio).wrapping_add(half) >> FRACTION_BITS) as u32)
    }

    /// It keeps to normal numbers, on which every machine agrees, whatever it does with the tiny ones.
    fn extend_float(self, earlier: u32, old: u32) -> u32 {
        let is_plain = |bits: u32| bits << 1 == 0 || f32::from_bits(bits).is_normal();
        if !is_plain(earlier) || !is_plain(old) {
            return old;
        }
        let [from, to] = [earlier, old].map(|bits| f64::from(f32::from_bits(bits)));
        let new = to + (to - from) * (self.ratio as f64 / f64::from(1 << FRACTION_BITS));
        let is_normal = (f64::from(f32::MIN_POSITIVE)..=f64::from(f32::MAX)).contains(&new.abs());
        if is_normal { (new as f32).to_bits() } else { old }
    }
}

#[cfg(test)]
mod tests {
    use entity_core::extend::Schema;

    use super::*;

    fn carried_on(steps: [u32; 2], earlier: i32, baseline: i32) -> i32 {
        let trend = Trend { gap: 1, steps_before: steps[0], steps_after: steps[1] };
        let mut words = [earlier as u32];
        trend.carry_on(&Codec::new(&Schema::of::<i32>(), 0), &mut words, &[baseline as u32], None);
        words[0] as i32
    }

    #[test]
    fn a_line_goes_on_to_the_nearest_whole_number() {
        assert_eq!(carried_on([1, 3], 10, 7), -2);
        assert_eq!(carried_on([3, 5], 0, 10), 27);
        assert_eq!(carried_on([3, 5], 0, -10), -27);
        assert_eq!(carried_on([4, 7], 1 << 30, (1 << 30) + 400_000), (1 << 30) + 1_100_000);
    }

    #[test]
    fn a_float_goes_on_past_powers_of_two_and_past_zero_but_stays_normal() {
        let carried_on = |earlier: f32, baseline: f32| {
            let (trend, mut words) = (Trend::in_every_tick(2, 3), [earlier.to_bits()]);
            trend.carry_on(
                &Codec::new(&Schema::of::<f32>(), 0),
                &mut words,
                &[baseline.to_bits()],
                None,
            );
            f32::from_bits(words[0])
        };
        assert_eq!([carried_on(100.0, 120.0), carried_on(5.0, 1.0)], [150.0, -5.0]);
        assert_eq!([carried_on(0.0, 2.0), carried_on(f32::NAN, 2.0)], [5.0, 2.0]);
        assert_eq!([carried_on(1e-40, 1e-37), carried_on(0.0, f32::MAX)], [1e-37, f32::MAX]);
    }

    #[test]
    fn no_ratio_overflows() {
        for steps in [[1, u32::MAX], [2, u32::MAX], [u32::MAX, 1], [1, 0]] {
            assert_eq!(carried_on(steps, i32::MIN, i32::MIN), i32::MIN);
            carried_on(steps, 0, i32::MIN);
        }
    }

    #[test]
    fn trends_come_back_and_the_usual_one_is_a_bit() {
        let uneven = Trend { gap: 4, steps_before: 2, steps_after: 3 };
        for (trend, bits) in
            [(Trend::in_every_tick(4, 6), 1), (Trend::in_every_tick(1, 6), 3), (uneven, 12)]
        {
            let mut out = BitWriter::default();
            trend.write(&mut out, 6);
            assert_eq!(Trend::read(&mut BitReader::new(out.as_bytes()), 6), Ok(trend));
            assert_eq!(out.bit_len(), bits);
        }
    }
}
