//! The packets that wait for the transport.

use std::collections::VecDeque;
use std::ops::Range;

use crate::MAX_PACKET_BYTES;
use crate::wire::{BitWriter, Packet};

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

    /// Queues `packet` with `body` after it, and gives the length of both.
    pub(super) fn push<'a>(
        &mut self,
        packet: &Packet<'_>,
        body: impl IntoIterator<Item = &'a [u8]>,
    ) -> usize {
        if self.packets.is_empty() {
            self.buffer.clear();
        }
        let start = self.buffer.len();
        packet.write(&mut self.buffer);
        for bytes in body {
            self.buffer.raw(bytes);
        }
        let end = self.buffer.len();
        debug_assert!(end - start <= MAX_PACKET_BYTES);
        self.packets.push_back(start..end);
        end - start
    }

    pub(super) fn pop(&mut self) -> Option<&[u8]> {
        self.packets.pop_front().map(|packet| &self.buffer.as_bytes()[packet])
    }
}
