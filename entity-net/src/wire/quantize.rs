//! Floats as whole numbers of steps.
//!
//! Far from zero a float's own spacing is wider than the step, so from there on the code counts
//! floats and not steps. That way every value has a code, infinities and `NaN` too.
//!
//! Floats and codes are both passed as unsigned bits, which is how rows hold them. A code is signed,
//! in two's complement.

macro_rules! quantizer {
    ($name:ident, $float:ty, $bits:ty, $signed:ty) => {
        #[doc = concat!("Rounds an `", stringify!($float), "` to multiples of one step.")]
        #[derive(Clone, Copy, Debug)]
        pub(super) struct $name {
            step: f64,
            steps_per_unit: f64,
            /// The first magnitude that is sent exactly.
            exact_from: $float,
        }

        impl $name {
            /// Codes up to this magnitude count steps.
            const MAX_STEPS: $signed = 1 << <$float>::MANTISSA_DIGITS;

            /// The code of `exact_from`. Each code after it stands for the next float.
            const FIRST_EXACT_CODE: $bits = Self::MAX_STEPS as $bits + 1;

            pub(super) fn new(step: f64) -> Self {
                Self {
                    step,
                    steps_per_unit: step.recip(),
                    exact_from: (Self::MAX_STEPS as f64 * step) as $float,
                }
            }

            /// The code for the float with these bits.
            #[inline]
            pub(super) fn encode(self, bits: $bits) -> $bits {
                let value = <$float>::from_bits(bits);
                if value.abs() < self.exact_from {
                    let steps = f64::from(value) * self.steps_per_unit;
                    // The cast drops the fraction. `round` would be a library call on some processors.
                    let rounded = (steps + 0.5_f64.copysign(steps)) as $signed;
                    return rounded.clamp(-Self::MAX_STEPS, Self::MAX_STEPS) as $bits;
                }
                let floats_beyond = value.abs().to_bits() - self.exact_from.to_bits();
                let code = floats_beyond.wrapping_add(Self::FIRST_EXACT_CODE);
                if value.is_sign_negative() { code.wrapping_neg() } else { code }
            }

            /// The bits of the float for this code. Every code has one.
            #[inline]
            pub(super) fn decode(self, code: $bits) -> $bits {
                let code = code as $signed;
                if code.unsigned_abs() < Self::FIRST_EXACT_CODE {
                    return ((code as f64 * self.step) as $float).to_bits();
                }
                let floats_beyond = code.unsigned_abs() - Self::FIRST_EXACT_CODE;
                let magnitude =
                    <$float>::from_bits(floats_beyond.wrapping_add(self.exact_from.to_bits()));
                let value = if code < 0 { -magnitude } else { magnitude };
                value.to_bits()
            }
        }
    };
}

quantizer!(F32Quantizer, f32, u32, i32);
quantizer!(F64Quantizer, f64, u64, i64);

impl F32Quantizer {
    /// [`encode`](Self::encode) for each of `words`, but faster.
    #[inline]
    pub(super) fn encode_each<'a>(self, words: impl Iterator<Item = &'a mut u32>) {
        /// Adding this leaves a whole number, in two's complement, in an `f64`'s lowest bits.
        const ROUNDER: f64 = (3_u64 << 51) as f64;
        /// That would round a tie to the even side, and this tips it away from zero first.
        const NUDGE: f64 = 1.0 + 4.0 * f64::EPSILON;

        let (limit, steps_per_unit) = (self.exact_from / 2.0, self.steps_per_unit * NUDGE);
        for word in words {
            let value = f32::from_bits(*word);
            *word = if value.abs() < limit {
                (f64::from(value) * steps_per_unit + ROUNDER).to_bits() as u32
            } else {
                self.encode(*word)
            };
        }
    }

    /// Gives a decoded quaternion the length 1, unless it cannot have had that before it was coded.
    ///
    /// Scaling it could change its codes. But a client predicts with a decoded input and then codes
    /// that again, and the server must get the same. So each part moves by the same amount, of less
    /// than half a step, towards zero or away from it.
    pub(super) fn restore_unit_length(self, parts: &mut [u32]) {
        let (mut count, mut sum, mut length_squared) = (0.0, 0.0, 0.0);
        for &bits in &*parts {
            let size = f64::from(f32::from_bits(bits).abs());
            count += if size > 0.0 { 1.0 } else { 0.0 };
            sum += size;
            length_squared += size * size;
        }
        // The root near zero of `count * shift² + 2 * sum * shift + length_squared = 1`.
        let shift = ((sum * sum + count * (1.0 - length_squared)).sqrt() - sum) / count;
        if shift.is_nan() || shift.abs() > self.step {
            return;
        }
        let shift = shift.clamp(-0.499 * self.step, 0.499 * self.step);
        for bits in parts {
            let part = f64::from(f32::from_bits(*bits));
            let shifted = ((part + shift * part.signum()) as f32).to_bits();
            // With a step near the floats' own spacing, rounding can still reach the next code.
            if part != 0.0 && self.encode(shifted) == self.encode(*bits) {
                *bits = shifted;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const STEPS: [f64; 5] = [1e-6, 0.01, 0.25, 1.0, 1000.0];

    #[test]
    fn the_fast_way_gives_the_same_codes() {
        let mut rng = fastrand::Rng::with_seed(1);
        for quantizer in STEPS.map(F32Quantizer::new) {
            let ties = (-2000..2000).map(|eighths| (eighths as f32 * 125.0 / 8.0).to_bits());
            let floats: Vec<u32> = ties.chain((0..20_000).map(|_| rng.u32(..))).collect();
            let mut codes = floats.clone();
            quantizer.encode_each(codes.iter_mut());
            assert!(floats.into_iter().map(|bits| quantizer.encode(bits)).eq(codes));
        }
    }

    fn round_trip_f32(step: f64, value: f32) -> f32 {
        let quantizer = F32Quantizer::new(step);
        f32::from_bits(quantizer.decode(quantizer.encode(value.to_bits())))
    }

    fn round_trip_f64(step: f64, value: f64) -> f64 {
        let quantizer = F64Quantizer::new(step);
        f64::from_bits(quantizer.decode(quantizer.encode(value.to_bits())))
    }

    #[test]
    fn a_code_is_the_nearest_number_of_steps() {
        let quantizer = F32Quantizer::new(0.25);
        let values = [0.0_f32, -0.0, 0.12, 0.125, -0.125, 1.0, -2.6];
        let codes = values.map(|value| quantizer.encode(value.to_bits()) as i32);
        assert_eq!(codes, [0, 0, 0, 1, -1, 4, -10]);
    }

    #[test]
    fn the_error_is_half_a_step_and_the_floats_own_rounding() {
        let mut rng = fastrand::Rng::with_seed(1);
        for step in STEPS {
            for _ in 0..10_000 {
                let value = (rng.f64() - 0.5) * step * 2_f64.powi(rng.i32(0..60));
                let error = (round_trip_f64(step, value) - value).abs();
                assert!(error <= step / 2.0 + value.abs() * 2.0 * f64::EPSILON, "{value}, {step}");

                let value = value as f32;
                let error = (f64::from(round_trip_f32(step, value)) - f64::from(value)).abs();
                let rounding = f64::from(value.abs() * f32::EPSILON);
                assert!(error <= step / 2.0 + rounding, "{value}, {step}");
            }
        }
    }

    #[test]
    fn codes_keep_their_order_where_steps_give_way_to_floats() {
        for step in STEPS {
            let quantizer = F32Quantizer::new(step);
            let border = quantizer.exact_from.to_bits();
            let codes: Vec<_> = (border - 9..border + 9).map(|at| quantizer.encode(at)).collect();
            assert!(codes.is_sorted(), "{codes:?}");
            assert_eq!(quantizer.encode(border), F32Quantizer::FIRST_EXACT_CODE);
        }
    }

    #[test]
    fn huge_values_infinities_and_nan_are_exact() {
        for step in STEPS {
            for value in [1e30, f32::MAX, f32::MIN, f32::INFINITY, f32::NEG_INFINITY, f32::NAN] {
                assert_eq!(round_trip_f32(step, value).to_bits(), value.to_bits());
            }
            for value in [1e30, f64::MAX, f64::MIN, f64::INFINITY, f64::NEG_INFINITY, f64::NAN] {
                assert_eq!(round_trip_f64(step, value).to_bits(), value.to_bits());
            }
        }
    }

    #[test]
    fn a_quaternion_gets_its_length_back_and_keeps_its_codes() {
        let mut rng = fastrand::Rng::with_seed(1);
        let length = |parts: [f32; 4]| parts.iter().map(|part| part * part).sum::<f32>().sqrt();
        for step in [0.002, 0.0015, 1e-4, 1e-6] {
            let quantizer = F32Quantizer::new(step);
            for _ in 0..5_000 {
                // Parts of every size, down to those that round to zero.
                let parts = [(); 4].map(|()| (rng.f32() - 0.5) * 0.1_f32.powi(rng.i32(0..5)));
                let codes = parts.map(|part| quantizer.encode((part / length(parts)).to_bits()));
                let mut decoded = codes.map(|code| quantizer.decode(code));
                quantizer.restore_unit_length(&mut decoded);
                assert_eq!(decoded.map(|bits| quantizer.encode(bits)), codes);
                let error = (length(decoded.map(f32::from_bits)) - 1.0).abs();
                assert!(error < 1e-5, "{parts:?} is off by {error} at a step of {step}");
            }
        }
    }

    #[test]
    fn what_is_no_rotation_is_left_as_it_is() {
        for first in [0.0, 0.5, -2.0, f32::NAN, f32::INFINITY] {
            let before = [first, 0.0, 0.0, 0.0].map(f32::to_bits);
            let mut after = before;
            F32Quantizer::new(0.002).restore_unit_length(&mut after);
            assert_eq!(after, before);
        }
    }

    #[test]
    fn no_code_makes_the_decoder_panic() {
        for step in STEPS {
            for code in [i32::MIN, -1, i32::MAX] {
                F32Quantizer::new(step).decode(code as u32);
            }
            for code in [i64::MIN, -1, i64::MAX] {
                F64Quantizer::new(step).decode(code as u64);
            }
        }
    }
}
