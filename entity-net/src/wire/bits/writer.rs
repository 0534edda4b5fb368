//! Writing plain bits.

use super::{MAX_BITS, low_bits};

/// [`BitWriter::clear`] never shrinks a buffer below this many bytes.
const MIN_KEPT_BYTES: usize = 1 << 14;

/// Up to 64 bits to write, in the low end of `bits`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Code {
    pub(super) bits: u64,
    pub(super) len: u32,
}

/// Where the next bit goes.
#[derive(Clone, Copy, Debug, Default)]
struct Cursor {
    whole_bytes: usize,
    /// The bits so far of the byte that follows the whole ones.
    partial: u64,
    /// How many bits `partial` has: fewer than 8.
    partial_len: u32,
}

impl Cursor {
    /// Appends up to [`MAX_BITS`] with a single store, so `buffer` must have 8 bytes to spare.
    #[inline]
    fn put(&mut self, buffer: &mut [u8], value: u64, count: u32) {
        let word = self.partial | value << self.partial_len;
        let word_len = self.partial_len + count;
        buffer[self.whole_bytes..self.whole_bytes + 8].copy_from_slice(&word.to_le_bytes());
        self.whole_bytes += (word_len / 8) as usize;
        self.partial = word >> (word_len / 8 * 8);
        self.partial_len = word_len % 8;
    }
}

/// A growing sequence of bits.
#[derive(Debug, Default)]
pub(crate) struct BitWriter {
    /// Kept longer than what is written, so that each write can store a whole `u64`.
    buffer: Vec<u8>,
    cursor: Cursor,
}

impl BitWriter {
    /// Keeps the first `bytes` bytes, and goes on writing after them.
    pub(crate) fn truncate(&mut self, bytes: usize) {
        self.cursor = Cursor { whole_bytes: bytes, partial: 0, partial_len: 0 };
    }

    /// Starts over, and gives back the memory of a burst such as a join.
    pub(crate) fn clear(&mut self) {
        let keep = (self.len() * 4).max(MIN_KEPT_BYTES);
        if self.buffer.len() > keep * 2 {
            self.buffer.truncate(keep);
            self.buffer.shrink_to_fit();
        }
        self.truncate(0);
    }

    /// How many bits are written.
    #[inline]
    pub(crate) fn bit_len(&self) -> usize {
        self.cursor.whole_bytes * 8 + self.cursor.partial_len as usize
    }

    /// How many bytes are written, counting one that is only begun.
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.bit_len().div_ceil(8)
    }

    /// What is written, with zeros to fill the last byte.
    pub(crate) fn as_bytes(&self) -> &[u8] {
        &self.buffer[..self.len()]
    }

    /// Writes `value`, which must fit in `count` bits, at most [`MAX_BITS`].
    #[inline]
    pub(crate) fn bits(&mut self, value: u64, count: u32) {
        debug_assert!(count <= MAX_BITS && value >> count == 0);
        self.reserve(8);
        self.cursor.put(&mut self.buffer, value, count);
    }

    /// Writes one bit.
    #[inline]
    pub(crate) fn flag(&mut self, flag: bool) {
        self.bits(u64::from(flag), 1);
    }

    /// Writes a code of any length.
    #[inline]
    pub(super) fn code(&mut self, code: Code) {
        if code.len <= MAX_BITS {
            self.bits(code.bits, code.len);
        } else {
            self.long_code(code);
        }
    }

    #[inline(never)]
    fn long_code(&mut self, code: Code) {
        self.bits(low_bits(code.bits, 32), 32);
        self.bits(code.bits >> 32, code.len - 32);
    }

    /// The same as [`code`](Self::code) for each of `codes`, but faster: it makes room once, and
    /// works on a copy of the cursor, which the compiler can keep in registers.
    #[inline]
    pub(super) fn codes(&mut self, codes: impl ExactSizeIterator<Item = Code>) {
        // A code takes 8 bytes at most. The rest is for the last store to overhang.
        self.reserve((codes.len() + 2) * 9);
        let buffer = &mut self.buffer[..];
        let mut cursor = self.cursor;
        for code in codes {
            if code.len <= MAX_BITS {
                cursor.put(buffer, code.bits, code.len);
            } else {
                cursor.put(buffer, low_bits(code.bits, 32), 32);
                cursor.put(buffer, code.bits >> 32, code.len - 32);
            }
        }
        self.cursor = cursor;
    }

    /// Fills the last byte with zeros.
    pub(crate) fn align(&mut self) {
        self.truncate(self.len());
    }

    /// Writes bytes as they are, without their length, from the next whole byte on.
    #[inline]
    pub(crate) fn raw(&mut self, bytes: &[u8]) {
        self.align();
        self.reserve(bytes.len());
        self.buffer[self.cursor.whole_bytes..][..bytes.len()].copy_from_slice(bytes);
        self.cursor.whole_bytes += bytes.len();
    }

    /// Writes the first `len` bits of `bytes`, which has no others set.
    #[inline]
    pub(in crate::wire) fn append(&mut self, bytes: &[u8], len: usize) {
        let (whole, rest) = bytes.split_at(len / 8);
        if self.cursor.partial_len == 0 {
            self.raw(whole);
        } else {
            for piece in whole.chunks(MAX_BITS as usize / 8) {
                let mut word = [0; 8];
                word[..piece.len()].copy_from_slice(piece);
                self.bits(u64::from_le_bytes(word), piece.len() as u32 * 8);
            }
        }
        if let Some(&last) = rest.first() {
            self.bits(last.into(), len as u32 % 8);
        }
    }

    /// Makes sure that the buffer has `room` bytes after the whole ones.
    #[inline]
    fn reserve(&mut self, room: usize) {
        let needed = self.cursor.whole_bytes + room;
        if self.buffer.len() < needed {
            self.grow(needed);
        }
    }

    #[cold]
    fn grow(&mut self, needed: usize) {
        self.buffer.resize(needed.max(self.buffer.len() * 3 / 2).max(64), 0);
    }
}
