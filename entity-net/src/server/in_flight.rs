//! What has been sent to one client and is not yet acknowledged.

use std::collections::VecDeque;
use std::ops::Range;

/// Seats whose values a client has once it acknowledges some packet.
#[derive(Clone, Copy, Debug)]
pub(super) struct SentSeats {
    pub(super) block: u32,
    pub(super) seats: u64,
}

/// What the server remembers about a packet: whose values it held, as of which tick.
#[derive(Debug, Default)]
pub(super) struct PacketRecord {
    pub(super) tick: u64,
    /// A range of the [`ChunksInFlight`].
    chunks: Range<u64>,
}

/// The seats of all unacknowledged packets in one queue, so that a packet costs no allocation.
#[derive(Debug, Default)]
pub(super) struct ChunksInFlight {
    chunks: VecDeque<SentSeats>,
    /// How many have been dropped from the front.
    dropped: u64,
}

impl ChunksInFlight {
    pub(super) fn record(
        &mut self,
        tick: u64,
        chunks: impl Iterator<Item = SentSeats>,
    ) -> PacketRecord {
        let start = self.end();
        self.chunks.extend(chunks);
        PacketRecord { tick, chunks: start..self.end() }
    }

    #[inline]
    pub(super) fn of(&self, record: &PacketRecord) -> impl Iterator<Item = SentSeats> {
        record.chunks.clone().map(|at| self.chunks[(at - self.dropped) as usize])
    }

    /// Drops what is from before the `oldest` packet that can still be acknowledged.
    pub(super) fn forget_before(&mut self, oldest: Option<&PacketRecord>) {
        let keep_from = oldest.map_or(self.end(), |record| record.chunks.start);
        self.chunks.drain(..(keep_from - self.dropped) as usize);
        self.dropped = keep_from;
    }

    fn end(&self) -> u64 {
        self.dropped + self.chunks.len() as u64
    }
}

/// One message that is in a stream.
#[derive(Clone, Copy, Debug)]
struct SentMessage {
    tick: u64,
    /// The stream's offset just after it.
    end: u64,
}

/// The event messages of one client, which are numbered from 1.
#[derive(Debug, Default)]
pub(super) struct MessagesInFlight {
    unacked: VecDeque<SentMessage>,
    acked: u64,
}

impl MessagesInFlight {
    /// How many there have been.
    pub(super) fn count(&self) -> u64 {
        self.acked + self.unacked.len() as u64
    }

    /// How many the client has read.
    pub(super) fn acked(&self) -> u64 {
        self.acked
    }

    pub(super) fn oldest_unacked_tick(&self) -> Option<u64> {
        self.unacked.front().map(|message| message.tick)
    }

    /// Where a message ends in the stream: 0 if it is acknowledged, and `None` if it is not there yet.
    pub(super) fn end_of(&self, number: u64) -> Option<u64> {
        match number.checked_sub(self.acked + 1) {
            Some(place) => self.unacked.get(place as usize).map(|message| message.end),
            None => Some(0),
        }
    }

    pub(super) fn push(&mut self, tick: u64, end: u64) {
        self.unacked.push_back(SentMessage { tick, end });
    }

    /// The client has the stream up to `offset`.
    pub(super) fn acknowledge(&mut self, offset: u64) {
        while self.unacked.pop_front_if(|message| message.end <= offset).is_some() {
            self.acked += 1;
        }
    }
}
