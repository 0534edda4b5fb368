//! Chooses the values that one client lacks, most urgent first.

use crate::server::baselines::SetAside;
use crate::server::downlink::Downlink;
use crate::server::send::chunk_key::ChunkKey;
use crate::server::send::state::TickState;
use crate::server::snapshot::Since;
use crate::wire::MessageCounts;

/// How much more often a client's predicted entities are sent, when not everything can be.
const PREDICTED_PRIORITY: f32 = 8.0;

/// Values that a client lacks, of one baseline and of any later ones for newborns.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Candidate {
    pub(in crate::server::send) key: ChunkKey,
    /// A mask of the baselines' places among their block's.
    pub(crate) places: u64,
    /// All of their seats, changed or not, and the messages that they need.
    pub(crate) seats: u64,
    pub(crate) needs: MessageCounts,
    /// Whether the client predicts these entities.
    pub(crate) is_predicted: bool,
    /// Whether it is known to be too large for a packet.
    pub(crate) is_large: bool,
    /// Whether it can join another, as it is only for newborns that are small.
    can_join: bool,
    urgency: f32,
}

impl Candidate {
    /// A newborn's first values stand for those of earlier ticks, so any earlier baseline serves
    /// for it too, and it needs no chunk of its own.
    fn takes(&self, newborns: &Self) -> bool {
        (self.can_join || self.key.earlier.is_some())
            && self.key.visibility == newborns.key.visibility
            && self.key.baseline <= newborns.key.baseline
    }

    fn add_newborns(&mut self, other: &Self) {
        self.key.seats |= other.key.seats;
        self.places |= other.places;
        self.seats |= other.seats;
        self.needs = self.needs.and(other.needs);
        self.urgency = self.urgency.max(other.urgency);
    }
}

/// What one client lacks.
#[derive(Debug, Default)]
pub(crate) struct ChosenValues {
    candidates: Vec<Candidate>,
    floor: u64,
    omits_predicted: bool,
    predicted_large: u64,
}

impl ChosenValues {
    pub(crate) fn candidates(&self) -> &[Candidate] {
        &self.candidates
    }

    /// No later chunk for this client has a baseline before this tick.
    pub(crate) fn floor(&self) -> u64 {
        self.floor
    }

    /// Whether some predicted entity lacks values that are not among the candidates.
    pub(crate) fn omits_predicted(&self) -> bool {
        self.omits_predicted
    }

    /// The last unread large message that has a predicted entity's values, or 0.
    pub(crate) fn predicted_large(&self) -> u64 {
        self.predicted_large
    }

    /// Leaves out the values that build on a message which is past `reach`.
    pub(in crate::server) fn choose(
        &mut self,
        state: &TickState<'_>,
        downlink: &Downlink,
        reach: MessageCounts,
    ) {
        self.candidates.clear();
        self.floor = downlink.keyframes().oldest_pinned_tick().unwrap_or(state.tick());
        self.predicted_large = 0;
        self.omits_predicted = false;
        for &index in downlink.baselines.pending() {
            let block = state.snapshot.history().block(index);
            let class = &state.settings.catalog[block.class()];
            let first_of_block = self.candidates.len();
            for (place, baseline) in downlink.baselines.of(index).iter().enumerate() {
                let is_predicted = class.is_exact(baseline.visibility);
                if is_predicted {
                    self.predicted_large = self.predicted_large.max(baseline.needs.large);
                }
                let earlier = baseline.earlier(state.tick(), block.first_tick(downlink.floor));
                let Some(key) =
                    ChunkKey::lacking(index, baseline.since, earlier, baseline.visibility)
                else {
                    continue;
                };
                self.floor = self.floor.min(match baseline.since {
                    Since::Changed { baseline, .. } => key.earlier.unwrap_or(baseline),
                    // A late acknowledgement may yet give it a baseline, but only a later one. The
                    // block may keep older ticks for others, which this client has let go of.
                    _ => block.oldest_baseline().unwrap_or(state.tick()).max(baseline.tick),
                });
                if !baseline.needs.is_met_by(reach) {
                    self.omits_predicted |= is_predicted;
                    continue;
                }
                let mut priority = state.settings.priorities[block.class()];
                if is_predicted {
                    priority *= PREDICTED_PRIORITY;
                }
                let waited = state.tick() - baseline.last_sent.max(key.baseline.unwrap_or(0));
                let mut urgency = priority * waited as f32;
                // A full link could otherwise put off the checkpoint, and so an answer, for seconds.
                if is_predicted && Some(baseline.tick) <= downlink.checkpoint_wanted {
                    urgency = f32::INFINITY;
                }
                let candidate = Candidate {
                    key,
                    places: 1 << place,
                    seats: baseline.seats,
                    needs: baseline.needs,
                    is_predicted,
                    is_large: baseline.set_aside == Some(SetAside::Large),
                    can_join: baseline.is_of_moving_newborns() && class.is_never_large(),
                    urgency,
                };
                self.candidates.push(candidate);
            }
            if self.candidates.len() > first_of_block + 1 {
                self.join_newborns(first_of_block);
            }
        }
    }

    /// Has the newborns among the candidates from `first` on join the oldest that takes them.
    fn join_newborns(&mut self, first: usize) {
        if !self.candidates[first..].iter().any(|it| it.can_join) {
            return;
        }
        self.candidates[first..]
            .sort_unstable_by_key(|it| (it.key.baseline, it.can_join, it.places));
        let mut kept = first;
        for at in first..self.candidates.len() {
            let next = self.candidates[at];
            match self.candidates[first..kept]
                .iter_mut()
                .find(|it| next.can_join && it.takes(&next))
            {
                Some(older) => older.add_newborns(&next),
                None => {
                    self.candidates[kept] = next;
                    kept += 1;
                }
            }
        }
        self.candidates.truncate(kept);
    }

    /// Puts first what has waited longest for its priority.
    pub(crate) fn sort_by_urgency(&mut self) {
        // It is a total order, so that the sort needs no memory and gives one result.
        self.candidates.sort_unstable_by(|a, b| {
            let rest = |it: &Candidate| (it.key.baseline, it.key.block, it.places);
            b.urgency.total_cmp(&a.urgency).then_with(|| rest(a).cmp(&rest(b)))
        });
    }
}
