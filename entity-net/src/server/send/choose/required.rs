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

/// The bytes a second that a link is taken to carry for that, until it has been found full.
const UNKNOWN_RATE: f64 = 80_000.0;

/// The values that must reach a client with its events.
#[derive(Debug, Default)]
pub(crate) struct RequiredValues {
    pub(in crate::server::send) keys: Vec<ChunkKey>,
    /// How many large messages it takes to have those that are on their way already.
    pub(crate) needs_large: u64,
    /// Whether the message waits for the large ones among them, as it must if its events need them.
    pub(crate) are_awaited: bool,
}

impl RequiredValues {
    /// Lists what the chosen events need for this client.
    pub(in crate::server) fn choose(
        &mut self,
        state: &TickState<'_>,
        events: &ChosenEvents,
        client: &mut RemoteClient,
    ) {
        self.keys.clear();
        self.needs_large = 0;
        self.are_awaited = true;
        let (id, downlink) = (client.id(), &mut client.downlink);
        if state.version.amendment == 0 {
            while let Some((block, seats)) = downlink.owed.pop() {
                downlink.baselines.void(block, seats, state.tick().saturating_sub(1));
            }
        }
        for &seat in state.snapshot.changes().amended() {
            if downlink.baselines.visibility_at(seat).is_none() {
                continue;
            }
            if downlink.keyframes().among(seat.block, seat.mask()) != 0 {
                downlink.owed.large.add(seat.block, seat.mask());
            } else {
                downlink.owed.others.add(seat.block, seat.mask());
            }
        }
        for (block, mut marks) in events.marks() {
            marks.whole |= downlink.owed.take(block, marks.whole | marks.lacking);
            self.add_block(state, id, downlink, block, marks);
        }
    }

    /// Lists, in place of what it held, the amended values whose turn it is, if need be without
    /// the large ones. False if none are owed.
    pub(in crate::server) fn choose_owed(
        &mut self,
        state: &TickState<'_>,
        client: &mut RemoteClient,
        with_large: bool,
    ) -> bool {
        self.keys.clear();
        self.are_awaited = false;
        let owed = &mut client.downlink.owed;
        let large = if with_large { owed.large.take_turn() } else { None };
        let Some((block, whole)) = large.or_else(|| owed.others.take_turn()) else { return false };
        let marks = Marks { whole, ..Marks::default() };
        self.add_block(state, client.id(), &client.downlink, block, marks);
        true
    }

    /// Up to how many bytes of values the message may be filled with amended ones.
    pub(in crate::server) fn room_for_owed(state: &TickState<'_>, downlink: &Downlink) -> f64 {
        let is_paused = state.time_scale == 0.0;
        if !is_paused || downlink.has_events_waiting() {
            return 0.0;
        }
        let link = match downlink.connection.stats().bandwidth {
            _ if downlink.connection.sendable_bytes().is_infinite() => f64::INFINITY,
            Some(found) => found as f64,
            // A guess may be far too high, so it is made for one message at a time.
            None if downlink.connection.backlog() > 0 => 0.0,
            None => UNKNOWN_RATE,
        };
        let budget = state.settings.config.byte_budget.map_or(f64::INFINITY, f64::from);
        link.min(budget) * PAUSED_TURN.as_secs_f64()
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
                let since = baseline.changes(block, seats);
                let earlier = baseline.earlier(state.tick(), block.first_tick(downlink.floor));
                self.keys.extend(ChunkKey::lacking(index, since, earlier, baseline.visibility));
                self.needs_large = baseline.needs.large.max(self.needs_large);
            }
        }
        // An older value that is still on its way must not arrive after these.
        let on_its_way = downlink.keyframes().newest_unread(index, first | whole);
        self.needs_large = on_its_way.max(self.needs_large);
        for (seats, is_first) in [(first, true), (whole, false)] {
            let visibility = Visibility::default();
            let key = ChunkKey {
                block: index,
                seats,
                baseline: None,
                earlier: None,
                is_first,
                visibility,
            };
            split_by_visibility(state, client, key, &mut self.keys);
        }
    }
}
