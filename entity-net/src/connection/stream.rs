//! An ordered stream of messages over packets that get lost, repeated and reordered.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use crate::wire::{BitReader, BitWriter, Decoded, Malformed, Message, Segment};

/// How far the sender may run ahead of what has arrived with no gap.
const WINDOW: u64 = 2 << 20;

/// New bytes go out again in the next two sends, if they are at most this many, so that one lost
/// packet does not cost a round trip.
const REPEATED_BYTES: u64 = 512;

#[derive(Debug, Default)]
pub(crate) struct Outgoing {
    /// The bytes from `start` on. Those before `acked` are dropped now and then.
    bytes: Vec<u8>,
    start: u64,
    acked: u64,
    /// All before this has gone out at least once.
    sent: u64,
    /// What `sent` was before each of the last two sends, the older first.
    sent_before: [u64; 2],
    lost: VecDeque<Range<u64>>,
    scratch: [BitWriter; 2],
}

impl Outgoing {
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
        let [body, length] = &mut self.scratch;
        message.write(body);
        length.count(body.len() as u64);
        self.bytes.extend_from_slice(length.as_bytes());
        self.bytes.extend_from_slice(body.as_bytes());
        length.clear();
        // A join is far larger than what follows it, so its memory is not kept.
        if body.len() > WINDOW as usize / 64 {
            *body = BitWriter::default();
        }
        body.clear();
    }

    pub(super) fn acknowledge(&mut self, offset: u64) {
        self.acked = offset.clamp(self.acked, self.sent);
        let done = (self.acked - self.start) as usize;
        if done > 0 && done * 2 >= self.bytes.len() {
            self.bytes.drain(..done);
            self.bytes.shrink_to((self.bytes.len() * 2).max(WINDOW as usize / 64));
            self.start = self.acked;
        }
    }

    pub(super) fn mark_lost(&mut self, range: Range<u64>) {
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

    pub(super) fn segment(&self, range: &Range<u64>) -> Segment<'_> {
        let bytes =
            &self.bytes[(range.start - self.start) as usize..(range.end - self.start) as usize];
        Segment { offset: range.start, bytes }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Incoming {
    /// What has arrived with no gap, from the first message that is not yet dropped.
    bytes: Vec<u8>,
    /// How much of `bytes` has been read.
    read: usize,
    received: u64,
    /// Segments past a gap, by offset.
    early: BTreeMap<u64, Vec<u8>>,
    early_bytes: usize,
}

impl Incoming {
    /// What a waiting segment costs besides its bytes.
    const OVERHEAD: usize = 64;

    pub(super) fn received(&self) -> u64 {
        self.received
    }

    /// False if there is no room for it, and so its packet must not be acknowledged.
    pub(crate) fn insert(&mut self, Segment { offset, bytes }: Segment<'_>) -> bool {
        if offset > self.received {
            if self.early.get(&offset).is_some_and(|known| known.len() >= bytes.len()) {
                return true;
            }
            if offset > self.received + WINDOW || self.early_bytes > WINDOW as usize {
                return false;
            }
            self.early_bytes += bytes.len() + Self::OVERHEAD;
            let replaced = self.early.insert(offset, bytes.to_vec());
            self.early_bytes -= replaced.map_or(0, |old| old.len() + Self::OVERHEAD);
            return true;
        }
        self.append(offset, bytes);
        while let Some(entry) =
            self.early.first_entry().filter(|entry| *entry.key() <= self.received)
        {
            let (offset, bytes) = entry.remove_entry();
            self.early_bytes -= bytes.len() + Self::OVERHEAD;
            self.append(offset, &bytes);
        }
        true
    }

    fn append(&mut self, offset: u64, bytes: &[u8]) {
        let fresh =
            usize::try_from(self.received - offset).ok().and_then(|known| bytes.get(known..));
        self.bytes.extend_from_slice(fresh.unwrap_or_default());
        self.received += fresh.map_or(0, <[u8]>::len) as u64;
    }

    /// The next whole message. One longer than `longest` is an error as soon as its length is known.
    pub(crate) fn next_message(&mut self, longest: usize) -> Decoded<Option<Message<'_>>> {
        let unread = &self.bytes[self.read..];
        let mut input = BitReader::new(unread);
        let len = match input.count() {
            Ok(len) if len <= longest as u64 => Some(len as usize),
            Ok(_) => return Err(Malformed("a message is longer than the limit")),
            Err(error) if unread.len() >= 8 => return Err(error),
            Err(_) => None,
        };
        let Some(len) = len.filter(|&len| len <= input.rest().len()) else {
            if self.read > 0 {
                self.bytes.drain(..std::mem::take(&mut self.read));
                self.bytes.shrink_to((self.bytes.len() * 2).max(WINDOW as usize / 64));
            }
            return Ok(None);
        };
        let start = self.bytes.len() - input.rest().len();
        self.read = start + len;
        Message::read(&self.bytes[start..self.read]).map(Some)
    }
}
