//! What has been sent to one client and is not yet acknowledged.

use std::collections::VecDeque;
use std::ops::Range;

use crate::wire::MessageCounts;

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
    /// What the client must read before it can decode them.
    pub(super) needs: MessageCounts,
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
        needs: MessageCounts,
        chunks: impl Iterator<Item = SentSeats>,
    ) -> PacketRecord {
        let start = self.end();
        self.chunks.extend(chunks);
        PacketRecord { tick, needs, chunks: start..self.end() }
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
    /// How many messages of the other stream the client reads before it.
    needs: u64,
}

/// The messages of one stream, which are numbered from 1.
#[derive(Debug, Default)]
pub(super) struct MessagesInFlight {
    unread: VecDeque<SentMessage>,
    read: u64,
}

impl MessagesInFlight {
    /// How many there have been.
    pub(super) fn count(&self) -> u64 {
        self.read + self.unread.len() as u64
    }

    /// How many the client is known to have read.
    pub(super) fn read(&self) -> u64 {
        self.read
    }

    pub(super) fn oldest_unread_tick(&self) -> Option<u64> {
        self.unread.front().map(|message| message.tick)
    }

    /// Where a message ends in the stream, or 0 if it has been read.
    pub(super) fn end_of(&self, number: u64) -> u64 {
        number.checked_sub(self.read + 1).map_or(0, |place| self.unread[place as usize].end)
    }

    /// How many lie wholly before an offset of the stream.
    pub(super) fn count_before(&self, offset: u64) -> u64 {
        self.read + self.unread.partition_point(|message| message.end <= offset) as u64
    }

    pub(super) fn push(&mut self, tick: u64, end: u64, needs: u64) {
        self.unread.push_back(SentMessage { tick, end, needs });
    }

    /// The client has this stream up to `offset`, and has read `others` messages of the other one.
    pub(super) fn acknowledge(&mut self, offset: u64, others: u64) {
        while self.unread.pop_front_if(|it| it.end <= offset && it.needs <= others).is_some() {
            self.read += 1;
        }
    }
}
