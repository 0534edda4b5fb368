//! When a client saw what it acted on, which lag compensation rewinds to.

use super::bits::{BitReader, BitWriter};
use super::{Decoded, MAX_COUNT};

/// The moment that a client was drawing, in 256ths of the server's ticks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ViewTime(u64);

impl ViewTime {
    /// The units in one tick.
    pub(super) const PER_TICK: u64 = 256;

    pub(crate) fn from_ticks(ticks: f64) -> Self {
        let units = (ticks * Self::PER_TICK as f64).round() as u64;
        Self(units.min(MAX_COUNT - 1))
    }

    pub(crate) fn ticks(self) -> f64 {
        self.0 as f64 / Self::PER_TICK as f64
    }

    pub(super) fn of_tick(tick: u64) -> Self {
        Self(tick * Self::PER_TICK)
    }

    /// How many units after `earlier` this is, or 0 if it is before.
    pub(super) fn units_since(self, earlier: Self) -> u64 {
        self.0.saturating_sub(earlier.0)
    }

    pub(super) fn later_by(self, units: u64) -> Self {
        Self(self.0 + units)
    }

    /// Writes how it differs from what is `expected`, in the Golomb code of this order.
    pub(super) fn write(self, out: &mut BitWriter, expected: Self, order: u32) {
        out.count_near(self.0, Some(expected.0), order);
    }

    pub(super) fn read(input: &mut BitReader<'_>, expected: Self, order: u32) -> Decoded<Self> {
        input.count_near(Some(expected.0), order).map(Self)
    }
}
