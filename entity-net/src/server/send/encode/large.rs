//! Puts the values that are too large for a packet into a client's stream for them.

use entity_core::extend::Records;

use super::chunks::{ChunkCache, ChunkId};
use crate::peer::DisconnectReason;
use crate::server::baselines::Baseline;
use crate::server::downlink::{Downlink, LargeBase, LargeChunk};
use crate::server::keyframes::Keyframe;
use crate::server::send::chunk_key::ChunkKey;
use crate::server::send::state::TickState;
use crate::wire::{MessageCounts, SeatName};

/// One seat whose values go in the stream of large values.
#[derive(Clone, Copy, Debug)]
pub(super) struct LargeSeat {
    /// What was asked for. It may name other seats besides.
    pub(super) key: ChunkKey,
    pub(super) seat: usize,
    /// Its chunk for that key, or `None` to send the difference from its keyframe.
    pub(super) chunk: Option<ChunkId>,
}

impl LargeSeat {
    /// Sends it, to be read after `needs_events` event messages. Gives the seat's new baseline,
    /// since the stream is sure to arrive.
    pub(super) fn send(
        self,
        state: &TickState<'_>,
        cache: &mut ChunkCache,
        needs_events: u64,
        downlink: &mut Downlink,
    ) -> Result<Baseline, DisconnectReason> {
        let Self { key, seat, chunk } = self;
        let (chunk, base) = match (chunk, key.baseline) {
            (Some(chunk), Some(tick)) => (chunk, LargeBase::Tick(tick)),
            (Some(chunk), None) => (chunk, LargeBase::Zeros),
            (None, _) => {
                let keyframe = downlink.keyframes().get((key.block, seat)).expect("it has one");
                let key = ChunkKey { seats: 1 << seat, ..key };
                (cache.get_or_encode_from(state, key, keyframe)?, LargeBase::Keyframe)
            }
        };
        cache.count_use(chunk);

        let block = state.snapshot.history().block(key.block);
        let mut row = Records::default();
        block.gather(state.tick(), 1 << seat, &mut row);
        let name =
            SeatName { class: block.class() as u32, block: block.number(), seat: seat as u8 };
        let number = downlink.push_large(LargeChunk {
            seat: (key.block, seat),
            bytes: cache.bits_of(chunk).bytes,
            base,
            needs_events,
            keyframe: Keyframe { name, version: state.version, visibility: key.visibility, row },
        });
        let needs = MessageCounts { events: needs_events, large: number };
        Ok(Baseline::in_message(1 << seat, key.visibility, state.tick(), needs))
    }
}

/// Takes out of a key the seats that are better sent as differences from their keyframes: those
/// that have one, when the key has no baseline.
#[inline]
pub(super) fn take_keyframed(key: &mut ChunkKey, downlink: &Downlink) -> u64 {
    if key.baseline.is_some() || key.is_first {
        return 0;
    }
    let keyframed = downlink.keyframes().among(key.block, key.seats);
    key.seats &= !keyframed;
    keyframed
}
