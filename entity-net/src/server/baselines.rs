//! Which values one client is known to have, and so what it lacks.

use super::in_flight::SentSeats;
use super::known_ticks::KnownTicks;
use super::snapshot::{Block, History, Seat, Since};
use crate::bit_set::BitSet;
use crate::wire::{MessageCounts, Trend, Visibility};

/// Why some seats have a baseline of their own, until their turn comes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SetAside {
    /// Their neighbours' turn had no room for them.
    LeftOver,
    /// Their values wait for the stream of large values.
    Large,
}

/// Seats of one block whose values a client has as of the same tick. Most blocks have one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Baseline {
    pub(super) seats: u64,
    pub(super) tick: u64,
    /// The ticks before that one whose values it has too, once it has read what this `needs`.
    known: KnownTicks,
    /// Whether its entities were spawned in `tick`, and their first values are in an event message.
    is_newborn: bool,
    /// Whether `tick` was amended, so that the client's values for it are not known after all.
    is_void: bool,
    pub(super) visibility: Visibility,
    /// The messages that the client must read to have these values, until it is known to have.
    pub(super) needs: MessageCounts,
    pub(super) set_aside: Option<SetAside>,
    /// The tick in which these seats last had their turn.
    pub(super) last_sent: u64,
    /// What has changed since, as of the last [`Baselines::refresh`].
    pub(super) since: Since,
}

impl Baseline {
    /// Seats whose values for `tick` are in a stream.
    pub(super) fn in_message(
        seats: u64,
        visibility: Visibility,
        tick: u64,
        needs: MessageCounts,
    ) -> Self {
        Self {
            seats,
            tick,
            known: KnownTicks::ONLY_THE_BASELINE,
            is_newborn: false,
            is_void: false,
            visibility,
            needs,
            set_aside: None,
            last_sent: tick,
            since: Since::Unchanged,
        }
    }

    /// The same, for entities that were spawned in its tick.
    pub(super) fn of_newborns(self) -> Self {
        Self { is_newborn: true, ..self }
    }

    /// Whether its entities have changed since the tick after their spawn, and the client is known
    /// to have only their first values.
    #[inline]
    pub(super) fn is_of_moving_newborns(&self) -> bool {
        self.is_newborn
            && self.set_aside.is_none()
            && matches!(self.since, Since::Changed { baseline, .. } if baseline == self.tick)
    }

    /// The same, for a client that must also read what this `needs`.
    pub(super) fn also_needing(self, needs: MessageCounts) -> Self {
        Self { needs: self.needs.and(needs), ..self }
    }

    /// How those of its seats that are `among` these have changed since.
    #[inline]
    pub(super) fn changes(&self, block: &Block, among: u64) -> Since {
        if self.is_void { Since::Forgotten { seats: among } } else { block.since(self.tick, among) }
    }

    /// A second baseline for a chunk of the tick `now`, from `floor` on.
    #[inline]
    pub(super) fn earlier(&self, now: u64, floor: u64) -> Option<u64> {
        let gap =
            self.known.gap_near(Trend::usual_gap(now - self.tick), self.tick.checked_sub(floor)?);
        Some(self.tick - gap?)
    }

    /// What is known once the client has these seats as of a later `tick`, with what that `needs`.
    /// It has `read` so many messages.
    #[inline]
    fn known_from(&self, tick: u64, needs: MessageCounts, read: MessageCounts) -> KnownTicks {
        // Otherwise the old values could still be waiting for a message when the new ones are used.
        if !self.is_void && self.needs.beyond(read).is_met_by(needs) {
            let known = if self.is_newborn { KnownTicks::OF_NEWBORNS } else { self.known };
            known.and_later(tick - self.tick)
        } else {
            KnownTicks::ONLY_THE_BASELINE
        }
    }

    /// Some of its seats, which keep their place in the line.
    pub(super) fn set_aside(self, seats: u64, why: SetAside) -> Self {
        Self { seats, set_aside: Some(why), ..self }
    }

    /// The last tick at whose end these seats still had the baseline's values.
    fn true_until(&self) -> u64 {
        match self.since {
            Since::Unchanged => u64::MAX,
            Since::Changed { baseline, .. } => baseline,
            Since::Forgotten { .. } => self.tick,
        }
    }

    /// What is known as of `tick`, for a tick up to which the baseline is [true](Self::true_until).
    fn known_at(&self, tick: u64) -> KnownTicks {
        self.known.after_rest(tick - self.tick)
    }

    /// Two can be one if there is a tick that is a true baseline for both.
    fn can_merge(&self, other: &Self) -> bool {
        self.visibility == other.visibility
            && self.is_void == other.is_void
            && self.needs == other.needs
            && self.set_aside.is_none()
            && other.set_aside.is_none()
            && self.tick.max(other.tick) <= self.true_until().min(other.true_until())
            && !self.would_cost_the_trend_of(other)
            && !other.would_cost_the_trend_of(self)
    }

    /// Whether these seats are too new to have a second baseline, while those move and have one.
    fn would_cost_the_trend_of(&self, other: &Self) -> bool {
        self.tick >= other.tick
            && self.known == KnownTicks::ONLY_THE_BASELINE
            && other.known != KnownTicks::ONLY_THE_BASELINE
            && matches!(other.since, Since::Changed { .. })
    }

    fn is_void_at(&self, tick: u64) -> bool {
        self.is_void && self.tick == tick
    }

    fn is_settled(&self) -> bool {
        self.needs == MessageCounts::default() && matches!(self.since, Since::Unchanged)
    }
}

/// One client's baselines. Each seat that it sees is in exactly one.
#[derive(Debug, Default)]
pub(super) struct Baselines {
    by_block: Vec<Vec<Baseline>>,
    /// The blocks that have any.
    seen: BitSet,
    /// The blocks that may have something to send, in order and as a set.
    pending: Vec<u32>,
    is_pending: BitSet,
}

impl Baselines {
    #[inline]
    pub(super) fn of(&self, block: u32) -> &[Baseline] {
        self.by_block.get(block as usize).map_or(&[], Vec::as_slice)
    }

    /// The blocks that may have something to send, as of the last [`refresh`](Self::refresh).
    pub(super) fn pending(&self) -> &[u32] {
        &self.pending
    }

    /// The blocks of which the client sees any seat.
    pub(super) fn blocks(&self) -> impl Iterator<Item = u32> {
        (0..self.by_block.len() as u32).filter(|&block| self.seen.contains(block))
    }

    /// How the client sees the entity in a seat. `None` if it does not.
    pub(super) fn visibility_at(&self, seat: Seat) -> Option<Visibility> {
        let baseline = self.of(seat.block).iter().find(|it| it.seats & seat.mask() != 0)?;
        Some(baseline.visibility)
    }

    pub(super) fn remove(&mut self, block: u32, seats: u64) {
        let Some(baselines) = self.by_block.get_mut(block as usize) else { return };
        baselines.retain_mut(|baseline| {
            baseline.seats &= !seats;
            baseline.seats != 0
        });
        self.seen.set(block, !baselines.is_empty());
    }

    /// Takes its seats out of the baselines that they were in.
    pub(super) fn insert(&mut self, block: u32, baseline: Baseline) {
        self.remove(block, baseline.seats);
        if self.by_block.len() <= block as usize {
            self.by_block.resize_with(block as usize + 1, Vec::new);
        }
        let baselines = &mut self.by_block[block as usize];
        baselines.reserve_exact(1);
        baselines.push(baseline);
        self.seen.set(block, true);
        self.mark_pending(block);
    }

    /// [`insert`](Self::insert) for values that were sent as differences from the seats' baseline,
    /// in a message that waits for all that this needs.
    pub(super) fn insert_next(&mut self, block: u32, mut baseline: Baseline) {
        if let Some(old) = self.of(block).iter().find(|it| it.seats & baseline.seats != 0) {
            baseline.known = old.known_from(baseline.tick, baseline.needs, old.needs);
        }
        self.insert(block, baseline);
    }

    /// Has these seats sent whole, until a packet from after `tick` is acknowledged.
    pub(super) fn void(&mut self, block: u32, seats: u64, tick: u64) {
        while let Some(&old) =
            self.of(block).iter().find(|it| it.seats & seats != 0 && !it.is_void_at(tick))
        {
            let seats = old.seats & seats;
            self.insert(block, Baseline { seats, tick, is_newborn: false, is_void: true, ..old });
        }
    }

    /// Notes that the baseline at `place` among a block's has had its turn.
    #[inline]
    pub(super) fn mark_sent(&mut self, block: u32, place: usize, tick: u64) {
        let baseline = &mut self.by_block[block as usize][place];
        baseline.last_sent = tick;
        baseline.set_aside = None;
    }

    /// Moves a baseline on to `tick` with nothing sent, since the client would see no difference.
    pub(super) fn skip_to(&mut self, block: u32, place: usize, tick: u64) {
        let baseline = &mut self.by_block[block as usize][place];
        baseline.is_newborn &= baseline.tick == tick;
        (baseline.known, baseline.tick) = (baseline.known_at(tick), tick);
    }

    /// Notes that the client has these seats as of `tick`, or will once it has read what it `needs`.
    /// It has `read` so many messages.
    #[inline]
    pub(super) fn acknowledge(
        &mut self,
        SentSeats { block, seats }: SentSeats,
        tick: u64,
        needs: MessageCounts,
        read: MessageCounts,
    ) {
        let Some(baselines) = self.by_block.get_mut(block as usize) else { return };
        for at in 0..baselines.len() {
            let old = &mut baselines[at];
            if old.tick >= tick || old.seats & seats == 0 {
                continue;
            }
            let known = old.known_from(tick, needs, read);
            let (acked, is_newborn, is_void) = (old.seats & seats, false, false);
            let new = Baseline { seats: acked, tick, known, is_newborn, is_void, needs, ..*old };
            if new.seats == old.seats {
                *old = new;
            } else {
                old.seats &= !seats;
                baselines.push(new);
            }
        }
    }

    /// Finds what each pending block lacks, merges its baselines where it can, and drops the blocks
    /// that lack nothing. The client has `read` so many messages.
    pub(super) fn refresh(&mut self, history: &History, read: MessageCounts) {
        for &block in history.dirty_blocks() {
            if self.seen.contains(block) {
                self.mark_pending(block);
            }
        }
        self.pending.retain(|&index| {
            let (baselines, block) = (&mut self.by_block[index as usize], history.block(index));
            for baseline in baselines.iter_mut() {
                baseline.since = baseline.changes(block, baseline.seats);
                baseline.needs = baseline.needs.beyond(read);
                if matches!(baseline.since, Since::Unchanged) {
                    baseline.set_aside = None;
                }
            }
            merge(baselines, block);
            let is_pending = !baselines.iter().all(Baseline::is_settled);
            self.is_pending.set(index, is_pending);
            is_pending
        });
    }

    #[inline]
    fn mark_pending(&mut self, block: u32) {
        if self.is_pending.set(block, true) {
            self.pending.push(block);
        }
    }
}

#[inline]
fn merge(baselines: &mut Vec<Baseline>, block: &Block) {
    let mut at = 1;
    while at < baselines.len() {
        let later = baselines[at];
        if let Some(earlier) = baselines[..at].iter_mut().find(|it| it.can_merge(&later)) {
            earlier.seats |= later.seats;
            let tick = earlier.tick.max(later.tick);
            earlier.known = earlier.known_at(tick).shared_with(later.known_at(tick));
            earlier.is_newborn &= later.is_newborn && earlier.tick == later.tick;
            earlier.tick = tick;
            earlier.last_sent = earlier.last_sent.min(later.last_sent);
            earlier.since = earlier.changes(block, earlier.seats);
            baselines.swap_remove(at);
        } else {
            at += 1;
        }
    }
}
