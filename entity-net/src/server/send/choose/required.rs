//! Chooses the values that go in one client's event message.

use std::time::Duration;

use super::events::{ChosenEvents, Marks};
use super::visibility::split_by_visibility;
use crate::peer::ClientId;
use crate::server::downlink::Downlink;
use crate::server::remote_client::RemoteClient;
use crate::server::send::chunk_key::ChunkKey;
use crate::server::send::state::TickState;
use crate::wire::Visibility;

/// In a pause, one message holds about this much of the link's time in amended values.
const PAUSED_TURN: Duration = Duration::from_millis(200);

/// The values that must reach a client with its events.
#[derive(Debug, Default)]
pub(crate) struct RequiredValues {
    pub(in crate::server::send) keys: Vec<ChunkKey>,
    /// How many large messages it takes to have those that are on their way already.
    pub(crate) needs_large: u64,
}

impl RequiredValues {
    /// Lists what the chosen events need for this client, and the amended values that are due.
    pub(in crate::server) fn choose(
        &mut self,
        state: &TickState<'_>,
        events: &ChosenEvents,
        client: &mut RemoteClient,
    ) {
        self.keys.clear();
        self.needs_large = 0;
        let (id, downlink) = (client.id(), &mut client.downlink);
        for &seat in state.snapshot.changes().amended() {
            if downlink.baselines.visibility_at(seat).is_some() {
                downlink.owed.add(seat.block, seat.mask());
            }
        }
        for (block, mut marks) in events.marks() {
            marks.whole |= downlink.owed.take(block, marks.whole | marks.lacking);
            self.add_block(state, id, downlink, block, marks);
        }
        let mut room = room_for_owed(state, downlink);
        while room > 0.0
            && let Some((block, whole)) = downlink.owed.take_next()
        {
            self.add_block(state, id, downlink, block, Marks { whole, ..Marks::default() });
            let class = &state.settings.catalog[state.snapshot.history().block(block).class()];
            let row_bytes = class.codec.shape().words().max(1) * size_of::<u32>();
            room -= (whole.count_ones() as usize * row_bytes) as f64;
        }
    }

    #[inline]
    fn add_block(
        &mut self,
        state: &TickState<'_>,
        client: ClientId,
        downlink: &Downlink,
        index: u32,
        Marks { first, whole, lacking, .. }: Marks,
    ) {
        let block = state.snapshot.history().block(index);
        for baseline in downlink.baselines.of(index) {
            let seats = baseline.seats & lacking & !(first | whole);
            if seats != 0 {
                let since = block.since(baseline.tick, seats);
                self.keys.extend(ChunkKey::lacking(index, since, baseline.visibility));
                self.needs_large = baseline.needs.large.max(self.needs_large);
            }
        }
        // An older value that is still on its way must not arrive after these.
        let on_its_way = downlink.keyframes().newest_unread(index, first | whole);
        self.needs_large = on_its_way.max(self.needs_large);
        for (seats, is_first) in [(first, true), (whole, false)] {
            let visibility = Visibility::default();
            let key = ChunkKey { block: index, seats, baseline: None, is_first, visibility };
            split_by_visibility(state, client, key, &mut self.keys);
        }
    }
}

/// About how many bytes of amended values to send that no event needs.
fn room_for_owed(state: &TickState<'_>, downlink: &Downlink) -> f64 {
    // A new tick's differences would have no true baseline.
    if state.version.amendment == 0 {
        return f64::INFINITY;
    }
    let is_paused = state.time_scale == 0.0;
    if !is_paused || downlink.has_events_waiting() {
        return 0.0;
    }
    let link = downlink.connection.stats().bandwidth.map(|rate| rate as f64);
    let budget = state.settings.config.byte_budget.map(f64::from);
    let rate = link.into_iter().chain(budget).fold(f64::INFINITY, f64::min);
    rate * PAUSED_TURN.as_secs_f64()
}
