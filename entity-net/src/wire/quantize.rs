//! Floats as whole numbers of steps.
//!
//! Far from zero a float's own spacing is wider than the step, so from there on the code counts
//! floats and not steps. That way every value has a code, infinities and `NaN` too.

macro_rules! quantizer {
    ($name:ident, $float:ty, $bits:ty, $signed:ty) => {
        #[derive(Clone, Copy, Debug)]
        pub(super) struct $name {
            step: f64,
            per_unit: f64,
            /// The first magnitude that is sent exactly.
            exact_from: $float,
        }

        impl $name {
            const MOST_STEPS: $bits = 1 << <$float>::MANTISSA_DIGITS;

            pub(super) fn new(step: f64) -> Self {
                Self {
                    step,
                    per_unit: step.recip(),
                    exact_from: (Self::MOST_STEPS as f64 * step) as $float,
                }
            }

            #[inline]
            pub(super) fn encode(self, bits: $bits) -> $bits {
                let value = <$float>::from_bits(bits);
                if value.abs() < self.exact_from {
                    let steps = f64::from(value) * self.per_unit;
                    let rounded = (steps + 0.5_f64.copysign(steps)) as $signed;
                    return rounded
                        .clamp(-(Self::MOST_STEPS as $signed), Self::MOST_STEPS as $signed)
                        as $bits;
                }
                let code = (value.abs().to_bits() - self.exact_from.to_bits())
                    .wrapping_add(Self::MOST_STEPS + 1);
                if value.is_sign_negative() { code.wrapping_neg() } else { code }
            }

            #[inline]
            pub(super) fn decode(self, code: $bits) -> $bits {
                let code = code as $signed;
                let Some(past) = code.unsigned_abs().checked_sub(Self::MOST_STEPS + 1) else {
                    return ((code as f64 * self.step) as $float).to_bits();
                };
                let magnitude = <$float>::from_bits(past.wrapping_add(self.exact_from.to_bits()));
                (if code < 0 { -magnitude } else { magnitude }).to_bits()
            }
        }
    };
}

quantizer!(Narrow, f32, u32, i32);
quantizer!(Wide, f64, u64, i64);
