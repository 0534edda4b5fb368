//! Chooses the values that one client lacks, most urgent first.

use crate::server::baselines::SetAside;
use crate::server::downlink::Downlink;
use crate::server::send::chunk_key::ChunkKey;
use crate::server::send::state::TickState;
use crate::server::snapshot::Since;
use crate::wire::MessageCounts;

/// How much more often a client's predicted entities are sent, when not everything can be.
const PREDICTED_PRIORITY: f32 = 8.0;

/// A baseline that lacks values.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Candidate {
    pub(in crate::server::send) key: ChunkKey,
    /// The baseline's place among its block's.
    pub(crate) place: usize,
    /// Whether the client predicts these entities.
    pub(crate) is_predicted: bool,
    /// Whether it is known to be too large for a packet.
    pub(crate) is_large: bool,
    urgency: f32,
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
            for (place, baseline) in downlink.baselines.of(index).iter().enumerate() {
                let is_predicted = class.is_exact(baseline.visibility);
                if is_predicted {
                    self.predicted_large = self.predicted_large.max(baseline.needs.large);
                }
                let Some(key) = ChunkKey::lacking(index, baseline.since, baseline.visibility)
                else {
                    continue;
                };
                self.floor = self.floor.min(match baseline.since {
                    Since::Changed { baseline, .. } => baseline,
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
                let is_large = baseline.set_aside == Some(SetAside::Large);
                self.candidates.push(Candidate { key, place, is_predicted, is_large, urgency });
            }
        }
    }

    /// Puts first what has waited longest for its priority.
    pub(crate) fn sort_by_urgency(&mut self) {
        // It is a total order, so that the sort needs no memory and gives one result.
        self.candidates.sort_unstable_by(|a, b| {
            let rest = |it: &Candidate| (it.key.baseline, it.key.block, it.place);
            b.urgency.total_cmp(&a.urgency).then_with(|| rest(a).cmp(&rest(b)))
        });
    }
}
