//! Encodes the values that one client lacks, in the order chosen, as far as there is room.

use super::chunks::{ChunkCache, ChunkId};
use super::large::{LargeSeat, take_keyframed};
use crate::peer::DisconnectReason;
use crate::server::baselines::{Baseline, SetAside};
use crate::server::downlink::Downlink;
use crate::server::in_flight::SentSeats;
use crate::server::send::choose::Candidate;
use crate::server::send::state::TickState;
use crate::wire::{MessageCounts, seats_in};

/// A chunk that goes out in a packet of this send.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ReadyChunk {
    pub(crate) id: ChunkId,
    /// What its acknowledgement vouches for: its own seats, and its baseline's unchanged ones.
    pub(in crate::server) covers: SentSeats,
    /// The messages that its baseline comes in.
    pub(crate) needs: MessageCounts,
    pub(crate) is_predicted: bool,
}

/// How much a send has room for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Room {
    /// The bytes of chunks for its packets. While this is above zero, one more may go.
    pub(crate) packets: f64,
    /// A large value is begun only while less than this waits in their stream. So each is encoded
    /// as late as can be, and an event that needs another waits for one at most.
    pub(crate) large_backlog: u64,
}

/// How the encoding of one client's values went.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Outcome {
    /// Of the chunks for packets.
    pub(crate) bytes: usize,
    /// Whether any had to wait for room in the packets.
    pub(crate) has_leftovers: bool,
    /// Whether a predicted entity's values had to wait.
    pub(crate) omits_predicted: bool,
    /// The last large message that has a predicted entity's values, or 0.
    pub(crate) predicted_large: u64,
}

/// Working memory for one client at a time.
#[derive(Debug, Default)]
pub(crate) struct ValueEncoder {
    ready: Vec<ReadyChunk>,
    ungrouped: Vec<ReadyChunk>,
    outcome: Outcome,
    large: Vec<LargeSeat>,
    /// New baselines, by block. They are inserted last, as candidates name the old ones by place.
    new_baselines: Vec<(u32, Baseline)>,
}

impl ValueEncoder {
    /// The chunks for the packets: the predicted ones first, and those that wait for a large value
    /// apart from the others.
    pub(crate) fn ready(&self) -> &[ReadyChunk] {
        &self.ready
    }

    pub(crate) fn clear(&mut self) {
        self.ready.clear();
        self.outcome = Outcome::default();
        self.new_baselines.clear();
    }

    pub(in crate::server) fn encode(
        &mut self,
        state: &TickState<'_>,
        cache: &mut ChunkCache,
        candidates: &[Candidate],
        room: Room,
        downlink: &mut Downlink,
    ) -> Result<Outcome, DisconnectReason> {
        for candidate in candidates {
            if candidate.is_large && !has_room_for_large(room, downlink) {
                self.outcome.omits_predicted |= candidate.is_predicted;
            } else if candidate.is_large || self.has_room(room) {
                self.encode_candidate(state, cache, candidate, room, downlink)?;
            } else {
                self.outcome.has_leftovers = true;
                self.outcome.omits_predicted |= candidate.is_predicted;
            }
        }
        for (block, baseline) in self.new_baselines.drain(..) {
            downlink.baselines.insert(block, baseline);
        }
        if self.ready.iter().any(|chunk| chunk.is_predicted || chunk.needs.large > 0) {
            self.group_ready_chunks();
        }
        Ok(self.outcome)
    }

    /// A stable sort, without the allocation that the standard one makes for many chunks.
    fn group_ready_chunks(&mut self) {
        std::mem::swap(&mut self.ready, &mut self.ungrouped);
        self.ready.clear();
        for group in [(true, false), (true, true), (false, false), (false, true)] {
            let is_in_group = |it: &&ReadyChunk| (it.is_predicted, it.needs.large > 0) == group;
            self.ready.extend(self.ungrouped.iter().filter(is_in_group));
        }
    }

    fn has_room(&self, room: Room) -> bool {
        (self.outcome.bytes as f64) < room.packets
    }

    fn encode_candidate(
        &mut self,
        state: &TickState<'_>,
        cache: &mut ChunkCache,
        candidate: &Candidate,
        room: Room,
        downlink: &mut Downlink,
    ) -> Result<(), DisconnectReason> {
        let Candidate { mut key, places, seats, needs, is_predicted, .. } = *candidate;
        // Only a candidate with one baseline can have large values.
        let old = downlink.baselines.of(key.block)[places.trailing_zeros() as usize];
        let keyframed = take_keyframed(&mut key, downlink);
        let chunks = cache.get_or_encode(state, key)?;
        if chunks.is_empty() && keyframed == 0 {
            for place in seats_in(places) {
                downlink.baselines.skip_to(key.block, place, state.tick());
            }
        }

        let mut unchanged = seats & !keyframed;
        for id in chunks.clone() {
            unchanged &= !cache.chunk(id).seats;
        }
        let mut left_over = 0;
        self.large.clear();
        self.large.extend(seats_in(keyframed).map(|seat| LargeSeat { key, seat, chunk: None }));
        for id in chunks {
            let chunk = cache.chunk(id);
            if let Some(seat) = chunk.large_seat() {
                self.large.push(LargeSeat { key, seat, chunk: Some(id) });
            } else if self.has_room(room) {
                let seats = chunk.seats | std::mem::take(&mut unchanged);
                let covers = SentSeats { block: key.block, seats };
                self.ready.push(ReadyChunk { id, covers, needs, is_predicted });
                self.outcome.bytes += chunk.len();
                cache.count_use(id);
            } else {
                left_over |= chunk.seats;
            }
        }
        if left_over != 0 {
            self.outcome.has_leftovers = true;
            self.outcome.omits_predicted |= is_predicted;
        }
        for place in seats_in(places) {
            let old = &downlink.baselines.of(key.block)[place];
            if old.seats & left_over != 0 {
                let waiting = old.set_aside(old.seats & left_over, SetAside::LeftOver);
                self.new_baselines.push((key.block, waiting));
            }
            downlink.baselines.mark_sent(key.block, place, state.tick());
        }

        for large in &self.large {
            let baseline = if has_room_for_large(room, downlink) {
                large.send(state, cache, old.needs.events, downlink)?
            } else {
                old.set_aside(1 << large.seat, SetAside::Large)
            };
            if is_predicted {
                self.outcome.omits_predicted |= baseline.set_aside.is_some();
                self.outcome.predicted_large =
                    self.outcome.predicted_large.max(baseline.needs.large);
            }
            self.new_baselines.push((key.block, baseline));
        }
        Ok(())
    }
}

fn has_room_for_large(room: Room, downlink: &Downlink) -> bool {
    let stream = &downlink.connection.send_streams.large;
    stream.end() - stream.sent() < room.large_backlog
}
