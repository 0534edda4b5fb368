//! A set of ticks that lie close together.

/// It forgets those that are 128 or more before its newest.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RecentTicks {
    newest: u64,
    /// Bit `n` stands for the tick `n` before the newest.
    bits: u128,
}

impl RecentTicks {
    pub(crate) const REACH: u64 = u128::BITS as u64;

    pub(crate) fn insert(&mut self, tick: u64) {
        self.insert_back_from(tick, 1);
    }

    /// Adds the tick `n` before `tick`, for each bit `n` of `ticks`.
    pub(crate) fn insert_back_from(&mut self, tick: u64, ticks: u16) {
        if ticks != 0 {
            let newest = self.newest.max(tick);
            let added = Self { newest: tick, bits: ticks.into() };
            *self = Self { newest, bits: self.bits_from(newest) | added.bits_from(newest) };
        }
    }

    /// Bit `n` tells whether the set has the tick `n` before `tick`.
    pub(crate) fn back_from(self, tick: u64) -> u16 {
        self.bits_from(tick) as u16
    }

    pub(crate) fn contains(self, tick: u64) -> bool {
        self.bits_from(tick) & 1 == 1
    }

    fn bits_from(self, tick: u64) -> u128 {
        match tick.abs_diff(self.newest) {
            Self::REACH.. => 0,
            later if tick > self.newest => self.bits << later,
            earlier => self.bits >> earlier,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn it_agrees_with_a_set_about_every_tick_within_reach() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut ticks, mut model) = (RecentTicks::default(), BTreeSet::new());
        for around in (20..4000).step_by(7) {
            let (tick, bits) = (around + rng.u64(..300), rng.u16(1..));
            ticks.insert_back_from(tick, bits);
            model.extend((0..16).filter(|back| bits >> back & 1 == 1).map(|back| tick - back));
            for asked in around..around + 400 {
                let is_in_reach = asked + RecentTicks::REACH > ticks.newest;
                assert_eq!(ticks.contains(asked), is_in_reach && model.contains(&asked));
                assert_eq!(ticks.back_from(asked + 3) >> 3 & 1 == 1, ticks.contains(asked));
            }
        }
    }
}
