//! The sending end of a stream.

use std::ops::Range;

use super::range_set::RangeSet;
use super::{IDLE_CAPACITY, WINDOW};
use crate::wire::BitWriter;

/// New bytes can be repeated in this many later sends at most.
const MOST_REPEATS: usize = 8;

/// Two lost ranges this close go as one, since a packet's headers cost more than the gap.
const SMALL_GAP: u64 = 64;

/// Keeps each byte until it is acknowledged, and says which bytes to send next.
#[derive(Debug, Default)]
pub(crate) struct SendStream {
    /// The bytes from `start` on. Those before `acked` are dropped now and then.
    bytes: Vec<u8>,
    start: u64,
    /// The other side has all before this.
    acked: u64,
    /// All before this has gone out at least once.
    sent: u64,
    /// What `sent` was before each of the last sends, the newest first.
    sent_before: [u64; MOST_REPEATS],
    /// What has arrived past a gap, and need not go again.
    delivered: RangeSet,
    to_resend: RangeSet,
    /// Working memory for one message, and for its length.
    body: BitWriter,
    length: BitWriter,
}

impl SendStream {
    pub(crate) fn end(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }

    pub(crate) fn acked(&self) -> u64 {
        self.acked
    }

    pub(crate) fn sent(&self) -> u64 {
        self.sent
    }

    /// The bytes that are not yet acknowledged.
    pub(crate) fn backlog(&self) -> usize {
        (self.end() - self.acked) as usize
    }

    /// The bytes that could go out now.
    pub(crate) fn pending(&self) -> usize {
        self.pending_before(u64::MAX)
    }

    /// The same, of those before `offset`.
    pub(crate) fn pending_before(&self, offset: u64) -> usize {
        let again =
            self.to_resend.iter().map(|range| range.end.min(offset) - range.start.min(offset));
        (again.sum::<u64>() + self.sendable_end().min(offset).saturating_sub(self.sent)) as usize
    }

    /// Adds the message that `write` writes.
    pub(crate) fn push(&mut self, write: impl FnOnce(&mut BitWriter)) {
        let is_first = self.end() == 0;
        let Self { body, length, .. } = self;
        write(body);
        length.message_length(body.len() as u64, is_first);
        self.bytes.extend_from_slice(length.as_bytes());
        self.bytes.extend_from_slice(body.as_bytes());
        length.clear();
        // A join is far larger than what follows it, so its memory is not kept.
        if body.len() > IDLE_CAPACITY {
            *body = BitWriter::default();
        }
        body.clear();
    }

    /// The other side has all before `offset`.
    pub(crate) fn acknowledge(&mut self, offset: u64) {
        if offset.min(self.sent) <= self.acked {
            return;
        }
        self.acked = offset.min(self.sent);
        self.delivered.remove(0..self.acked);
        self.to_resend.remove(0..self.acked);
        let done = (self.acked - self.start) as usize;
        if done * 2 >= self.bytes.len() {
            self.bytes.drain(..done);
            self.bytes.shrink_to((self.bytes.len() * 2).max(IDLE_CAPACITY));
            self.start = self.acked;
        }
    }

    /// A packet with these bytes has arrived.
    pub(crate) fn mark_delivered(&mut self, range: Range<u64>) {
        self.delivered.insert(range.start.max(self.acked)..range.end);
        self.to_resend.remove(range);
    }

    /// A packet with these bytes is lost.
    pub(crate) fn mark_lost(&mut self, range: Range<u64>) {
        self.to_resend.insert(range.start.max(self.acked)..range.end);
        for delivered in self.delivered.overlapping(&range) {
            self.to_resend.remove(delivered);
        }
    }

    /// Starts a send. The unacknowledged bytes of the last `sends` go out again, as far back as
    /// they come to `most_bytes`, so that one lost packet does not cost a round trip.
    pub(crate) fn repeat_recent(&mut self, sends: usize, most_bytes: usize) {
        let starts = self.sent_before.iter().take(sends).map(|&start| start.max(self.acked));
        let from = starts.take_while(|&start| self.sent - start <= most_bytes as u64).last();
        if let Some(from) = from {
            self.to_resend.insert(from..self.sent);
        }
        self.sent_before.rotate_right(1);
        self.sent_before[0] = self.sent;
    }

    /// The next bytes to send, at most `room` of them: lost ones first, then new ones.
    pub(crate) fn next_range(&mut self, room: usize) -> Option<Range<u64>> {
        let mut wanted =
            self.to_resend.iter().chain(std::iter::once(self.sent..self.sendable_end()));
        let mut range = wanted.next()?;
        let limit = range.start.saturating_add(room as u64);
        for next in wanted {
            if next.is_empty() || next.start > range.end + SMALL_GAP || next.start >= limit {
                break;
            }
            range.end = next.end;
        }
        range.end = range.end.min(limit);
        if range.is_empty() {
            return None;
        }
        self.to_resend.remove(range.clone());
        self.sent = self.sent.max(range.end);
        Some(range)
    }

    /// The bytes of a range that [`next_range`](Self::next_range) gave.
    pub(crate) fn bytes(&self, range: &Range<u64>) -> &[u8] {
        &self.bytes[(range.start - self.start) as usize..(range.end - self.start) as usize]
    }

    fn sendable_end(&self) -> u64 {
        self.end().min(self.acked + WINDOW)
    }
}
