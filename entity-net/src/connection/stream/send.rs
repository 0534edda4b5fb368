//! The sending end of a stream.

use std::collections::VecDeque;
use std::ops::Range;

use super::{IDLE_CAPACITY, WINDOW};
use crate::wire::{BitWriter, Message, Segment};

/// New bytes go out again in the next two sends, if they are at most this many, so that one lost
/// packet does not cost a round trip.
const REPEATED_BYTES: u64 = 512;

/// Keeps each byte until it is acknowledged, and says which bytes to send next.
#[derive(Debug, Default)]
pub(crate) struct SendStream {
    /// The bytes from `start` on. Those before `acked` are dropped now and then.
    bytes: Vec<u8>,
    start: u64,
    acked: u64,
    /// All before this has gone out at least once.
    sent: u64,
    /// What `sent` was before each of the last two sends, the older first.
    sent_before: [u64; 2],
    lost: VecDeque<Range<u64>>,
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

    pub(crate) fn backlog(&self) -> usize {
        (self.end() - self.acked) as usize
    }

    pub(crate) fn push(&mut self, message: &Message<'_>) {
        let Self { body, length, .. } = self;
        message.write(body);
        length.count(body.len() as u64);
        self.bytes.extend_from_slice(length.as_bytes());
        self.bytes.extend_from_slice(body.as_bytes());
        length.clear();
        // A join is far larger than what follows it, so its memory is not kept.
        if body.len() > IDLE_CAPACITY {
            *body = BitWriter::default();
        }
        body.clear();
    }

    pub(crate) fn acknowledge(&mut self, offset: u64) {
        self.acked = offset.clamp(self.acked, self.sent);
        let done = (self.acked - self.start) as usize;
        if done > 0 && done * 2 >= self.bytes.len() {
            self.bytes.drain(..done);
            self.bytes.shrink_to((self.bytes.len() * 2).max(IDLE_CAPACITY));
            self.start = self.acked;
        }
    }

    pub(crate) fn mark_lost(&mut self, range: Range<u64>) {
        if range.end > self.acked && !range.is_empty() {
            self.lost.push_back(range);
        }
    }

    /// Starts a send with the unacknowledged bytes of the last two, if that is cheap.
    pub(crate) fn repeat_if_small(&mut self, room: usize) {
        let from = self.sent_before[0].max(self.acked);
        self.sent_before = [self.sent_before[1], self.sent];
        if (1..=REPEATED_BYTES.min(room as u64)).contains(&(self.sent - from)) {
            self.lost.retain(|range| range.start < from);
            self.lost.push_back(from..self.sent);
        }
    }

    /// The next bytes to send, at most `room` of them: lost ones first, then new ones.
    pub(crate) fn next_range(&mut self, room: usize) -> Option<Range<u64>> {
        while self.lost.pop_front_if(|range| range.end <= self.acked).is_some() {}
        let lost = self.lost.pop_front().map(|range| range.start.max(self.acked)..range.end);
        let fresh_end = self.end().min(self.acked + WINDOW);
        let wanted = match lost {
            Some(lost) if lost.end < self.sent => lost,
            Some(lost) => lost.start..fresh_end,
            None => self.sent..fresh_end,
        };
        let end = wanted.end.min(wanted.start + room as u64);
        if end < wanted.end.min(self.sent) {
            self.lost.push_front(end..wanted.end.min(self.sent));
        }
        self.sent = self.sent.max(end);
        (wanted.start < end).then_some(wanted.start..end)
    }

    pub(crate) fn segment(&self, range: &Range<u64>) -> Segment<'_> {
        let bytes =
            &self.bytes[(range.start - self.start) as usize..(range.end - self.start) as usize];
        Segment { offset: range.start, bytes }
    }
}
