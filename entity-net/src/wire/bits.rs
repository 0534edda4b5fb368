//! Numbers as bits, lowest first.

use entity_core::EntityId;

use super::{Decoded, MAX_COUNT, Malformed};

const CUT_SHORT: Malformed = Malformed("the data is cut short");
const OUT_OF_RANGE: Malformed = Malformed("a number is out of range");

/// The most that one read or write moves, so that it fits in a word at any bit offset.
const WIDEST: u32 = 56;

#[inline]
pub(super) fn zigzag(difference: u32) -> u32 {
    (difference << 1) ^ ((difference as i32 >> 31) as u32)
}

#[inline]
pub(super) fn unzigzag(code: u32) -> u32 {
    (code >> 1) ^ (code & 1).wrapping_neg()
}

#[inline]
pub(super) fn bit_length(value: u32) -> u32 {
    // Never zero, which spares the check that `leading_zeros` needs on older processors.
    63 - (u64::from(value) << 1 | 1).leading_zeros()
}

#[inline]
fn low_bits(value: u64, count: u32) -> u64 {
    value & ((1 << count) - 1)
}

/// The code's bits and their count, which is at most 64: a zero for each doubling, a one, and the
/// value without its leading one.
#[inline]
fn golomb_code(value: u32, order: u32) -> (u64, u32) {
    let extra = bit_length(value >> order);
    let width = order + extra.saturating_sub(1);
    ((low_bits(u64::from(value), width) << 1 | 1) << extra, extra + 1 + width)
}

#[derive(Debug, Default)]
pub(crate) struct BitWriter {
    /// Kept longer than what is written, so that each write can store a whole word.
    buffer: Vec<u8>,
    whole_bytes: usize,
    partial: u64,
    partial_bits: u32,
}

impl BitWriter {
    pub(crate) fn truncate(&mut self, bytes: usize) {
        (self.whole_bytes, self.partial, self.partial_bits) = (bytes, 0, 0);
    }

    /// Starts over, and gives back the memory of a burst such as a join.
    pub(crate) fn clear(&mut self) {
        let keep = (self.len() * 4).max(1 << 14);
        if self.buffer.len() > keep * 2 {
            self.buffer.truncate(keep);
            self.buffer.shrink_to_fit();
        }
        self.truncate(0);
    }

    #[inline]
    pub(crate) fn bit_len(&self) -> usize {
        self.whole_bytes * 8 + self.partial_bits as usize
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.bit_len().div_ceil(8)
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        &self.buffer[..self.len()]
    }

    #[cold]
    fn grow(&mut self, room: usize) {
        self.buffer.resize((self.whole_bytes + room).max(self.buffer.len() * 3 / 2).max(64), 0);
    }

    /// Writes `value`, which must fit in `count` bits, at most [`WIDEST`].
    #[inline]
    pub(crate) fn bits(&mut self, value: u64, count: u32) {
        debug_assert!(count <= WIDEST && value >> count == 0);
        if self.buffer.len() < self.whole_bytes + 8 {
            self.grow(8);
        }
        let (word, filled) = (self.partial | value << self.partial_bits, self.partial_bits + count);
        self.buffer[self.whole_bytes..][..8].copy_from_slice(&word.to_le_bytes());
        self.whole_bytes += (filled / 8) as usize;
        (self.partial, self.partial_bits) = (word >> (filled & 56), filled % 8);
    }

    #[inline]
    pub(crate) fn flag(&mut self, flag: bool) -> bool {
        self.bits(u64::from(flag), 1);
        flag
    }

    /// An exponential Golomb code: `order + 1` bits below `2^order`, and two more for each doubling.
    #[inline]
    pub(crate) fn golomb(&mut self, value: u32, order: u32) {
        match golomb_code(value, order) {
            (code, count @ ..=WIDEST) => self.bits(code, count),
            (code, count) => self.wide_bits(code, count),
        }
    }

    #[inline(never)]
    fn wide_bits(&mut self, value: u64, count: u32) {
        self.bits(low_bits(value, 32), 32);
        self.bits(value >> 32, count - 32);
    }

    /// [`golomb`](Self::golomb) for each of `values`, with the writer's state in registers.
    pub(super) fn golombs(&mut self, values: &[u32], order: u32) {
        let room = (values.len() + 2) * 9;
        if self.buffer.len() < self.whole_bytes + room {
            self.grow(room);
        }
        let (buffer, mut at) = (&mut self.buffer[..], self.whole_bytes);
        let (mut partial, mut filled) = (self.partial, self.partial_bits);
        let mut put = |value: u64, count: u32| {
            (partial, filled) = (partial | value << filled, filled + count);
            buffer[at..at + 8].copy_from_slice(&partial.to_le_bytes());
            (at, partial, filled) =
                (at + (filled / 8) as usize, partial >> (filled & 56), filled % 8);
        };
        for &value in values {
            match golomb_code(value, order) {
                (code, count @ ..=WIDEST) => put(code, count),
                (code, count) => {
                    put(low_bits(code, 32), 32);
                    put(code >> 32, count - 32);
                }
            }
        }
        (self.whole_bytes, self.partial, self.partial_bits) = (at, partial, filled);
    }

    /// A number that is usually near zero.
    #[inline]
    pub(crate) fn small(&mut self, value: u32) {
        self.golomb(value, 0);
    }

    /// A number that is usually near `expected`.
    #[inline]
    pub(crate) fn near(&mut self, value: u32, expected: u32) {
        self.small(zigzag(value.wrapping_sub(expected)));
    }

    /// A count of any size below [`MAX_COUNT`].
    #[inline]
    pub(crate) fn count(&mut self, value: u64) {
        let nibbles = (64 - value.leading_zeros()).div_ceil(4);
        self.golomb(nibbles, 1);
        self.bits(value, nibbles * 4);
    }

    pub(crate) fn id(&mut self, id: EntityId) {
        self.golomb(id.index(), 8);
        self.small(id.version());
    }

    pub(crate) fn option<T>(&mut self, value: Option<T>, write: impl FnOnce(&mut Self, T)) {
        self.flag(value.is_some());
        if let Some(value) = value {
            write(self, value);
        }
    }

    pub(crate) fn align(&mut self) {
        self.truncate(self.len());
    }

    /// Starts at the next whole byte.
    #[inline]
    pub(crate) fn raw(&mut self, bytes: &[u8]) {
        self.align();
        if self.buffer.len() < self.whole_bytes + bytes.len() {
            self.grow(bytes.len());
        }
        self.buffer[self.whole_bytes..][..bytes.len()].copy_from_slice(bytes);
        self.whole_bytes += bytes.len();
    }

    /// Bytes with their length.
    pub(crate) fn bytes(&mut self, bytes: &[u8]) {
        self.count(bytes.len() as u64);
        self.raw(bytes);
    }
}

#[derive(Clone, Debug)]
pub(crate) struct BitReader<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> BitReader<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    pub(crate) fn bit_position(&self) -> usize {
        self.position
    }

    /// The next [`WIDEST`] bits or more, with zeros past the end.
    #[inline]
    fn peek(&self) -> u64 {
        let rest = self.bytes.get(self.position / 8..).unwrap_or_default();
        let word = match rest.first_chunk() {
            Some(&word) => u64::from_le_bytes(word),
            None => rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        word >> (self.position % 8)
    }

    #[inline]
    fn advance(&mut self, count: u32) -> Decoded<()> {
        self.position += count as usize;
        if self.position <= self.bytes.len() * 8 { Ok(()) } else { Err(CUT_SHORT) }
    }

    #[inline]
    pub(crate) fn bits(&mut self, count: u32) -> Decoded<u64> {
        let value = low_bits(self.peek(), count);
        self.advance(count).map(|()| value)
    }

    #[inline]
    pub(crate) fn flag(&mut self) -> Decoded<bool> {
        Ok(self.bits(1)? == 1)
    }

    #[inline]
    pub(crate) fn golomb(&mut self, order: u32) -> Decoded<u32> {
        let word = self.peek();
        let extra = word.trailing_zeros();
        if order + extra > 32 {
            return Err(OUT_OF_RANGE);
        }
        let width = order + extra.saturating_sub(1);
        let payload = if extra + 1 + width <= WIDEST {
            self.advance(extra + 1 + width)?;
            low_bits(word >> (extra + 1), width)
        } else {
            self.advance(extra + 1)?;
            self.bits(width)?
        };
        Ok((payload | u64::from(extra > 0) << width) as u32)
    }

    /// Two [`golomb`](Self::golomb) codes. Most pairs fit in one word, and then the second does
    /// not wait for another load.
    #[inline]
    pub(super) fn golomb_pair(&mut self, order: u32) -> Decoded<[u32; 2]> {
        // Counting 31 zeros at most keeps every shift in range; so many fail the check below.
        let decode = |word: u64| {
            let extra = (word | 1 << 31).trailing_zeros();
            let width = order + extra.saturating_sub(1);
            let value = low_bits(word >> (extra + 1), width) | u64::from(extra > 0) << width;
            (value, extra + 1 + width)
        };
        let word = self.peek();
        let (first, first_len) = decode(word);
        let (second, second_len) = decode(word.wrapping_shr(first_len));
        if first_len + second_len > WIDEST || (first | second) >> 32 != 0 {
            return Ok([self.golomb(order)?, self.golomb(order)?]);
        }
        self.advance(first_len + second_len)?;
        Ok([first as u32, second as u32])
    }

    #[inline]
    pub(crate) fn small(&mut self) -> Decoded<u32> {
        self.golomb(0)
    }

    #[inline]
    pub(crate) fn near(&mut self, expected: u32) -> Decoded<u32> {
        Ok(expected.wrapping_add(unzigzag(self.small()?)))
    }

    pub(crate) fn count(&mut self) -> Decoded<u64> {
        match self.golomb(1)? {
            nibbles if nibbles <= MAX_COUNT.ilog2() / 4 => self.bits(nibbles * 4),
            _ => Err(OUT_OF_RANGE),
        }
    }

    /// A count that was written as its distance below `top`.
    pub(crate) fn below(&mut self, top: u64) -> Decoded<u64> {
        top.checked_sub(self.count()?).ok_or(OUT_OF_RANGE)
    }

    pub(crate) fn id(&mut self) -> Decoded<EntityId> {
        EntityId::new(self.golomb(8)?, self.small()?).ok_or(OUT_OF_RANGE)
    }

    pub(crate) fn option<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Decoded<T>,
    ) -> Decoded<Option<T>> {
        self.flag()?.then(|| read(self)).transpose()
    }

    pub(crate) fn align(&mut self) {
        self.position = self.position.next_multiple_of(8);
    }

    /// All that follows the next byte boundary.
    pub(crate) fn rest(&self) -> &'a [u8] {
        self.bytes.get(self.position.div_ceil(8)..).unwrap_or_default()
    }

    pub(crate) fn bytes(&mut self) -> Decoded<&'a [u8]> {
        let len = usize::try_from(self.count()?).map_err(|_| CUT_SHORT)?;
        let bytes = self.rest().get(..len).ok_or(CUT_SHORT)?;
        self.align();
        self.position += len * 8;
        Ok(bytes)
    }

    pub(crate) fn text(&mut self) -> Decoded<&'a str> {
        str::from_utf8(self.bytes()?).map_err(|_| Malformed("a text is not UTF-8"))
    }
}
