//! Tells the loss that a full queue causes from the loss that a link has anyway.
//!
//! A queue drops what comes when it is full. After a pause that is long enough for one packet to
//! leave it, it has room for one. So the first packet after such a pause is lost only by chance,
//! and those packets give the link's own loss. If the others fare much worse, a queue is full.

/// The random loss is averaged over about this many packets.
const MEMORY: f64 = 500.0;

/// A link that loses more than this is sent no more to make up for it.
const MOST_RANDOM_LOSS: f64 = 0.5;

/// By this share the other packets may fare worse, without that adding up.
const TOLERANCE: f64 = 0.015;

/// However little is known of the random loss, it is taken to be no more than this above what was seen.
const WIDEST_MARGIN: f64 = 0.08;

/// A random loss that is in doubt counts as if it were measured on this many packets.
const DOUBTED_PACKETS: f64 = 10.0;

/// The fates of recent packets.
#[derive(Debug, Default)]
pub(super) struct LossClassifier {
    /// The packets that had room in the queue, and how many of them were lost. Old ones fade.
    with_room: f64,
    lost_with_room: f64,
    /// How many more of the other packets were lost than chance explains, since that was last none.
    excess: f64,
    /// The variance that chance gives that number.
    variance: f64,
    /// `excess` at the end of the last sample, and whether that sample raised it.
    earlier_excess: f64,
    was_rising: bool,
    /// For how many samples no packet has had room.
    samples_without_room: u32,
}

impl LossClassifier {
    /// The share of packets that the link loses at any rate.
    pub(super) fn random_loss(&self) -> f64 {
        (self.lost_with_room / (self.with_room + 12.0)).min(MOST_RANDOM_LOSS)
    }

    /// Whether that rests on enough packets to be of use.
    pub(super) fn knows_random_loss(&self) -> bool {
        self.with_room >= 40.0 && !self.is_random_loss_stale()
    }

    /// Whether it is high, and has long gone unmeasured. If it was bad luck, it now hides overflows.
    pub(super) fn is_random_loss_stale(&self) -> bool {
        self.samples_without_room > 10 && self.random_loss() > 0.08
    }

    /// A sender that `is_starting` looks only for a flood, so it gives chance a wider margin.
    pub(super) fn add(&mut self, had_room: bool, is_lost: bool, is_starting: bool) {
        let lost = if is_lost { 1.0 } else { 0.0 };
        if had_room {
            self.samples_without_room = 0;
            let fade = 1.0 - 1.0 / MEMORY;
            self.with_room = self.with_room * fade + 1.0;
            self.lost_with_room = self.lost_with_room * fade + lost;
            return;
        }
        let expected = self.highest_likely_loss(is_starting);
        self.excess += lost - expected;
        self.variance += expected * (1.0 - expected);
        if self.excess <= 0.0 {
            self.excess = 0.0;
            self.variance = 0.0;
        }
    }

    /// Ends a sample, and tells whether a queue is overflowing. One burst of loss is not enough,
    /// unless the sender `is_starting` and so may be far too fast, or `is_at_limit` and so is
    /// expected to fill the queue now and then.
    pub(super) fn end_sample(&mut self, is_starting: bool, is_at_limit: bool) -> bool {
        self.samples_without_room = self.samples_without_room.saturating_add(1);
        let is_rising = self.excess > self.earlier_excess;
        let is_lasting = is_rising && (self.was_rising || is_starting || is_at_limit);
        self.earlier_excess = self.excess;
        self.was_rising = is_rising;
        let deviations = if is_at_limit && !is_starting { 2.0 } else { 3.0 };
        is_lasting && self.excess > deviations * (0.7 + self.variance.sqrt())
    }

    /// Whether so much is lost that there is no need to wait for the end of a sample.
    pub(super) fn is_flooded(&self) -> bool {
        self.excess > 4.0 + 3.0 * self.variance.sqrt()
    }

    /// Lets the next few packets outweigh all the earlier ones, since the link may have changed.
    pub(super) fn doubt_random_loss(&mut self) {
        let kept = (DOUBTED_PACKETS / self.with_room).min(1.0);
        self.with_room *= kept;
        self.lost_with_room *= kept;
    }

    /// Forgets the excess, once the sender has slowed down for it.
    pub(super) fn forgive(&mut self) {
        let Self { with_room, lost_with_room, .. } = *self;
        *self = Self { with_room, lost_with_room, ..Self::default() };
    }

    /// The random loss, and a margin for how few packets it was measured on.
    fn highest_likely_loss(&self, is_starting: bool) -> f64 {
        let count = self.with_room + 4.0;
        let share = ((self.lost_with_room + 0.5) / count).min(MOST_RANDOM_LOSS);
        let error = (share * (1.0 - share) / count).sqrt();
        if is_starting {
            return share + 2.0 * error + TOLERANCE;
        }
        self.random_loss() + (error + 0.5 / count).min(WIDEST_MARGIN) + TOLERANCE
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In how many of 200 samples it sees a full queue, when every tenth packet had room.
    fn alarms(random_loss: f64, overflow: f64) -> usize {
        let (mut losses, mut rng) = (LossClassifier::default(), fastrand::Rng::with_seed(1));
        let mut is_alarm = |_: &u32| {
            for packet in 0..100 {
                let had_room = packet % 10 == 0;
                let overflows = !had_room && rng.f64() < overflow;
                losses.add(had_room, overflows || rng.f64() < random_loss, false);
            }
            let is_alarm = losses.end_sample(false, false);
            if is_alarm {
                losses.forgive();
            }
            is_alarm
        };
        (0..200).filter(&mut is_alarm).count()
    }

    #[test]
    fn random_loss_is_no_full_queue() {
        for loss in [0.0, 0.05, 0.2, 0.4] {
            assert!(alarms(loss, 0.0) <= 2, "{} at {loss}", alarms(loss, 0.0));
        }
    }

    #[test]
    fn an_overflow_is_seen_beside_random_loss() {
        for loss in [0.0, 0.05, 0.2] {
            assert!(alarms(loss, 0.2) >= 30, "{} at {loss}", alarms(loss, 0.2));
        }
    }
}
