//! The ticks before a baseline whose values a client also has.

/// Bit `n` is set if the client has some seats' values of the tick `n` before their baseline's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct KnownTicks(u64);

impl KnownTicks {
    pub(super) const ONLY_THE_BASELINE: Self = Self(1);

    /// For entities that were spawned in the baseline's tick. Both sides take their first values
    /// for those of every tick before.
    pub(super) const OF_NEWBORNS: Self = Self(u64::MAX);

    /// The same ticks, and a new baseline so many `ticks` later.
    #[inline]
    pub(super) fn and_later(self, ticks: u64) -> Self {
        Self(self.0.unbounded_shl(ticks.min(64) as u32) | 1)
    }

    /// The same after so many `ticks` in which nothing changed, all of which are therefore known.
    #[inline]
    pub(super) fn after_rest(self, ticks: u64) -> Self {
        let ticks = ticks.min(64) as u32;
        Self(self.0.unbounded_shl(ticks) | !u64::MAX.unbounded_shl(ticks))
    }

    /// Those that are known for the seats of both.
    #[inline]
    pub(super) fn shared_with(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// How far before the baseline a known tick is: the furthest up to `wanted`, or else the
    /// nearest beyond that. `None` if that would be over `most`.
    #[inline]
    pub(super) fn gap_near(self, wanted: u64, most: u64) -> Option<u64> {
        let up_to = |gap: u64| self.0 & !1 & u64::MAX >> (63 - gap.min(most).min(63));
        match up_to(wanted).checked_ilog2() {
            Some(gap) => Some(gap.into()),
            None => (up_to(most) != 0).then(|| up_to(most).trailing_zeros().into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gap_is_the_wanted_one_or_the_next_best() {
        let known = KnownTicks::ONLY_THE_BASELINE.and_later(3).and_later(2);
        let gaps = [(5, 9), (4, 9), (1, 9), (5, 4), (1, 1), (1, 0)];
        let found = gaps.map(|(wanted, most)| known.gap_near(wanted, most));
        assert_eq!(found, [Some(5), Some(2), Some(2), Some(2), None, None]);
        assert_eq!(known.and_later(1 << 40), KnownTicks::ONLY_THE_BASELINE);
    }

    #[test]
    fn every_tick_of_a_rest_is_known() {
        assert_eq!(KnownTicks(0b101).after_rest(2), KnownTicks(0b1_0111));
        assert_eq!(KnownTicks(0b101).after_rest(0), KnownTicks(0b101));
        assert_eq!(KnownTicks(1).after_rest(1000), KnownTicks(u64::MAX));
    }
}
