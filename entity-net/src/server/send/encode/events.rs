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
    /// Whether any values have been added, even ones that came to no bytes.
    has_values: bool,
    /// How many large messages the client must read before this one.
    needs_large: u64,
    /// Where the stream of large values ended when the message was begun.
    large_start: u64,
    room_to_inline: usize,
}

impl EventEncoder {
    /// Starts on a client's message.
    pub(in crate::server::send) fn begin(&mut self, downlink: &Downlink) {
        let large = &downlink.connection.send_streams.large;
        self.chunks.clear();
        self.has_values = false;
        self.needs_large = 0;
        self.large_start = large.end();
        self.room_to_inline = if large.pending() > 0 { MOST_INLINED } else { 0 };
    }

    /// The bytes of the values that have been added, in either stream.
    pub(in crate::server::send) fn value_bytes(&self, downlink: &Downlink) -> u64 {
        self.chunks.len() as u64 + downlink.connection.send_streams.large.end() - self.large_start
    }

    /// Adds values. The message is sure to arrive, so they are baselines at once.
    pub(in crate::server::send) fn add_values(
        &mut self,
        state: &TickState<'_>,
        cache: &mut ChunkCache,
        required: &RequiredValues,
        downlink: &mut Downlink,
    ) -> Result<(), DisconnectReason> {
        self.has_values |= !required.keys.is_empty();
        if required.are_awaited {
            self.needs_large = required.needs_large.max(self.needs_large);
        }
        self.large.clear();
        let earlier_messages = downlink.messages().events.count();
        let needs = MessageCounts { events: earlier_messages + 1, large: 0 };
        for mut key in required.keys.iter().copied() {
            for seat in seats_in(take_keyframed(&mut key, downlink)) {
                self.large.push(LargeSeat { key, seat, chunk: None });
            }
            for id in cache.get_or_encode(state, key)? {
                let chunk = cache.chunk(id);
                if let Some(seat) = chunk.large_seat() {
                    if chunk.len() > self.room_to_inline {
                        self.large.push(LargeSeat { key, seat, chunk: Some(id) });
                        continue;
                    }
                    self.room_to_inline -= chunk.len();
                }
                let baseline =
                    Baseline::in_message(chunk.seats, key.visibility, state.tick(), needs);
                if key.baseline.is_some() {
                    downlink.baselines.insert_next(key.block, baseline);
                } else if key.is_first && are_newborns(state, key.block, chunk.seats) {
                    downlink.baselines.insert(key.block, baseline.of_newborns());
                } else {
                    downlink.baselines.insert(key.block, baseline);
                }
                cache.bits_of(id).append_to(&mut self.chunks);
                cache.count_use(id);
            }
        }

        for large in &self.large {
            let baseline = large.send(state, cache, earlier_messages, downlink)?;
            if required.are_awaited {
                self.needs_large = baseline.needs.large;
            }
            // Later values must also wait for the events, which may be what brings the entity.
            downlink.baselines.insert(large.key.block, baseline.also_needing(needs));
        }
        Ok(())
    }

    /// Puts the events in the client's stream with the values, if there are either.
    pub(in crate::server::send) fn finish(
        &self,
        state: &TickState<'_>,
        events: &ChosenEvents,
        downlink: &mut Downlink,
    ) {
        if events.count() > 0 || self.has_values {
            downlink.push_events(EventMessage {
                version: state.version,
                needs_large: self.needs_large,
                chunks: self.chunks.as_bytes(),
                event_count: events.count(),
                events: events.bytes(),
            });
        }
    }
}

fn are_newborns(state: &TickState<'_>, block: u32, seats: u64) -> bool {
    let block = state.snapshot.history().block(block);
    seats_in(seats).all(|seat| block.born_at(seat) == state.tick())
}
