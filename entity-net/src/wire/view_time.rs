//! When a client saw what it acted on, which lag compensation rewinds to.

use super::bits::{BitReader, BitWriter};
use super::{Decoded, MAX_COUNT};

/// The moment that a client was drawing, in 256ths of the server's ticks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ViewTime(u64);

impl ViewTime {
    /// The units in one tick.
    pub(super) const PER_TICK: u32 = 256;

    pub(crate) fn from_ticks(ticks: f64) -> Self {
        let units = (ticks * f64::from(Self::PER_TICK)).round() as u64;
        Self(units.min(MAX_COUNT - 1))
    }

    pub(crate) fn ticks(self) -> f64 {
        self.0 as f64 / f64::from(Self::PER_TICK)
    }

    /// How many units after `earlier` this is. `None` if it is before, or too long after.
    pub(super) fn units_since(self, earlier: Self) -> Option<u32> {
        u32::try_from(self.0.checked_sub(earlier.0)?).ok()
    }

    pub(super) fn later_by(self, units: u32) -> Self {
        Self(self.0 + u64::from(units))
    }

    pub(crate) fn write(self, out: &mut BitWriter) {
        out.count(self.0);
    }

    pub(crate) fn read(input: &mut BitReader<'_>) -> Decoded<Self> {
        input.count().map(Self)
    }
}
