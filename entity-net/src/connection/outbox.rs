//! The packets that wait for the transport.

use std::collections::VecDeque;
use std::ops::Range;

use crate::wire::BitWriter;

/// A queue of packets in one buffer, which is used again once they have all been taken.
#[derive(Debug, Default)]
pub(super) struct Outbox {
    buffer: BitWriter,
    packets: VecDeque<Range<usize>>,
}

impl Outbox {
    pub(super) fn is_empty(&self) -> bool {
        self.packets.is_empty()
    }

    /// Queues the packet that `write` writes, and gives its length.
    pub(super) fn push(&mut self, write: impl FnOnce(&mut BitWriter)) -> usize {
        if self.packets.is_empty() {
            self.buffer.clear();
        }
        let start = self.buffer.len();
        write(&mut self.buffer);
        self.buffer.align();
        self.packets.push_back(start..self.buffer.len());
        self.buffer.len() - start
    }

    pub(super) fn pop(&mut self) -> Option<&[u8]> {
        self.packets.pop_front().map(|packet| &self.buffer.as_bytes()[packet])
    }
}
