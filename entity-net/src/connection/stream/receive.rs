//! The receiving end of a stream.

use std::collections::BTreeMap;

use super::{IDLE_CAPACITY, WINDOW};
use crate::wire::{BitReader, Decoded, Malformed, Segment};

/// What a waiting segment costs besides its bytes.
const SEGMENT_OVERHEAD: usize = 64;

/// A message's length takes no more bytes than this.
const LONGEST_LENGTH: usize = 8;

/// Puts segments back in order, and cuts them into messages.
#[derive(Debug, Default)]
pub(crate) struct ReceiveStream {
    /// What has arrived with no gap, from the first message that is not yet dropped.
    bytes: Vec<u8>,
    /// How much of `bytes` has been read.
    read: usize,
    /// Where in `bytes` the message that was peeked at ends.
    peeked: usize,
    /// The offset up to which there is no gap.
    received: u64,
    /// Segments past a gap, by offset.
    early: BTreeMap<u64, Vec<u8>>,
    early_bytes: usize,
}

impl ReceiveStream {
    /// The offset up to which there is no gap.
    pub(crate) fn received(&self) -> u64 {
        self.received
    }

    /// False if there is no room for it, and so its packet must not be acknowledged.
    pub(crate) fn insert(&mut self, segment: Segment<'_>) -> bool {
        if segment.offset > self.received {
            return self.keep_for_later(segment);
        }
        self.append(segment.offset, segment.bytes);
        while let Some(entry) = self.early.first_entry()
            && *entry.key() <= self.received
        {
            let (offset, bytes) = entry.remove_entry();
            self.early_bytes -= bytes.len() + SEGMENT_OVERHEAD;
            self.append(offset, &bytes);
        }
        true
    }

    /// How many bytes have arrived and are not yet read.
    pub(crate) fn unread(&self) -> usize {
        self.bytes.len() - self.read
    }

    /// Moves past the message that [`peek`](Self::peek) gave.
    pub(crate) fn pop(&mut self) {
        self.read = self.peeked;
    }

    /// The next whole message. One longer than `longest` is an error as soon as its length is known.
    pub(crate) fn peek(&mut self, longest: usize) -> Decoded<Option<&[u8]>> {
        // What is read goes once it is most of the buffer, so that each byte is moved few times.
        if self.read > self.unread() {
            self.drop_what_is_read();
        }
        let unread = &self.bytes[self.read..];
        let mut input = BitReader::new(unread);
        match input.message_length(self.received == unread.len() as u64) {
            Ok(len) if len > longest as u64 => Err(Malformed("a message is longer than the limit")),
            Ok(len) if len as usize <= input.rest().len() => {
                let start = self.bytes.len() - input.rest().len();
                self.peeked = start + len as usize;
                Ok(Some(&self.bytes[start..self.peeked]))
            }
            Err(error) if unread.len() >= LONGEST_LENGTH => Err(error),
            _ => Ok(None),
        }
    }

    fn keep_for_later(&mut self, Segment { offset, bytes, .. }: Segment<'_>) -> bool {
        if self.early.get(&offset).is_some_and(|known| known.len() >= bytes.len()) {
            return true;
        }
        if offset > self.received + WINDOW || self.early_bytes > WINDOW as usize {
            return false;
        }
        self.early_bytes += bytes.len() + SEGMENT_OVERHEAD;
        if let Some(shorter) = self.early.insert(offset, bytes.to_vec()) {
            self.early_bytes -= shorter.len() + SEGMENT_OVERHEAD;
        }
        true
    }

    /// Adds the part of a segment that is new. It starts at `received` or before.
    fn append(&mut self, offset: u64, bytes: &[u8]) {
        let known = (self.received - offset).min(bytes.len() as u64) as usize;
        self.bytes.extend_from_slice(&bytes[known..]);
        self.received += (bytes.len() - known) as u64;
    }

    fn drop_what_is_read(&mut self) {
        self.bytes.drain(..self.read);
        self.bytes.shrink_to((self.bytes.len() * 2).max(IDLE_CAPACITY));
        self.read = 0;
    }
}
