//! Makes one client's event message.

use super::chunks::ChunkCache;
use super::large::{LargeSeat, take_keyframed};
use crate::peer::DisconnectReason;
use crate::server::baselines::Baseline;
use crate::server::downlink::Downlink;
use crate::server::send::choose::{ChosenEvents, RequiredValues};
use crate::server::send::state::TickState;
use crate::wire::{BitWriter, EventMessage, MessageCounts, seats_in};

/// While the stream of large values is busy, a message holds this many bytes of chunks that are too
/// large for a packet. Otherwise a spawn of 2 kB, and every event after it, would wait for 500 kB.
const MOST_INLINED: usize = 16_000;

/// Working memory for one message at a time.
#[derive(Debug, Default)]
pub(crate) struct EventEncoder {
    /// The message's chunks, end to end.
    chunks: BitWriter,
    large: Vec<LargeSeat>,
}

impl EventEncoder {
    /// Puts the events in the client's stream with the values that they need, if there are either.
    /// The message is sure to arrive, so those values are baselines at once.
    pub(in crate::server::send) fn encode(
        &mut self,
        state: &TickState<'_>,
        cache: &mut ChunkCache,
        events: &ChosenEvents,
        required: &RequiredValues,
        downlink: &mut Downlink,
    ) -> Result<(), DisconnectReason> {
        if events.count() == 0 && required.keys.is_empty() {
            return Ok(());
        }
        self.chunks.clear();
        self.large.clear();
        let earlier_messages = downlink.messages().events.count();
        let needs = MessageCounts { events: earlier_messages + 1, large: 0 };
        let is_large_busy = downlink.connection.send_streams.large.pending() > 0;
        let mut room_to_inline = if is_large_busy { MOST_INLINED } else { 0 };
        for mut key in required.keys.iter().copied() {
            for seat in seats_in(take_keyframed(&mut key, downlink)) {
                self.large.push(LargeSeat { key, seat, chunk: None });
            }
            for id in cache.get_or_encode(state, key)? {
                let chunk = cache.chunk(id);
                if let Some(seat) = chunk.large_seat() {
                    if chunk.len() > room_to_inline {
                        self.large.push(LargeSeat { key, seat, chunk: Some(id) });
                        continue;
                    }
                    room_to_inline -= chunk.len();
                }
                let baseline =
                    Baseline::in_message(chunk.seats, key.visibility, state.tick(), needs);
                downlink.baselines.insert(key.block, baseline);
                self.chunks.raw(cache.bytes_of(id));
                cache.count_use(id);
            }
        }

        let mut needs_large = required.needs_large;
        for large in &self.large {
            let baseline = large.send(state, cache, earlier_messages, downlink)?;
            needs_large = baseline.needs.large;
            // Later values must also wait for the events, which may be what brings the entity.
            let needs = baseline.needs.and(needs);
            downlink.baselines.insert(large.key.block, Baseline { needs, ..baseline });
        }
        downlink.push_events(EventMessage {
            version: state.version,
            needs_large,
            chunks: self.chunks.as_bytes(),
            event_count: events.count(),
            events: events.bytes(),
        });
        Ok(())
    }
}
