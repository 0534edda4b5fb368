//! Reading plain bits.

use super::low_bits;
use crate::wire::{Decoded, Malformed};

const CUT_SHORT: Malformed = Malformed("the data is cut short");

/// Reads what a [`BitWriter`](super::BitWriter) wrote. To read past the end is an error, not a panic.
#[derive(Clone, Debug)]
pub(crate) struct BitReader<'a> {
    bytes: &'a [u8],
    /// In bits.
    position: usize,
}

impl<'a> BitReader<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    /// How many bits have been read.
    pub(crate) fn bit_position(&self) -> usize {
        self.position
    }

    /// The next [`MAX_BITS`](super::MAX_BITS) or more, with zeros past the end. It does not move on.
    #[inline]
    pub(super) fn peek(&self) -> u64 {
        let rest = self.bytes.get(self.position / 8..).unwrap_or_default();
        let word = match rest.first_chunk() {
            Some(&word) => u64::from_le_bytes(word),
            None => short_word(rest),
        };
        word >> (self.position % 8)
    }

    /// Moves on by `count` bits.
    #[inline]
    pub(super) fn advance(&mut self, count: u32) -> Decoded<()> {
        self.position += count as usize;
        if self.position <= self.bytes.len() * 8 { Ok(()) } else { Err(CUT_SHORT) }
    }

    /// Reads `count` bits, at most [`MAX_BITS`](super::MAX_BITS).
    #[inline]
    pub(crate) fn bits(&mut self, count: u32) -> Decoded<u64> {
        let value = low_bits(self.peek(), count);
        self.advance(count)?;
        Ok(value)
    }

    /// Reads one bit.
    #[inline]
    pub(crate) fn flag(&mut self) -> Decoded<bool> {
        Ok(self.bits(1)? == 1)
    }

    /// Skips to the next whole byte.
    pub(crate) fn align(&mut self) {
        self.position = self.position.next_multiple_of(8);
    }

    /// Everything from the next whole byte on. It does not move on.
    pub(crate) fn rest(&self) -> &'a [u8] {
        self.bytes.get(self.position.div_ceil(8)..).unwrap_or_default()
    }

    /// Reads `len` bytes, from the next whole byte on.
    pub(in crate::wire) fn raw(&mut self, len: u64) -> Decoded<&'a [u8]> {
        let len = usize::try_from(len).map_err(|_| CUT_SHORT)?;
        let bytes = self.rest().get(..len).ok_or(CUT_SHORT)?;
        self.align();
        self.position += len * 8;
        Ok(bytes)
    }
}

/// Fewer than 8 bytes as a little-endian number.
#[inline]
fn short_word(bytes: &[u8]) -> u64 {
    let mut word = 0;
    for &byte in bytes.iter().rev() {
        word = word << 8 | u64::from(byte);
    }
    word
}
