//! The kinds of field that headers and events are made of. Each is read by the method of the same
//! name as the one that wrote it.

use entity_core::EntityId;

use super::reader::BitReader;
use super::writer::BitWriter;
use super::{OUT_OF_RANGE, unzigzag, zigzag};
use crate::wire::{Decoded, MAX_COUNT, Malformed};

/// The Golomb order for the length of a count, which is in nibbles of 4 bits.
const NIBBLES_ORDER: u32 = 1;
const MAX_NIBBLES: u32 = MAX_COUNT.ilog2() / 4;

/// In place of a difference that is too large, and before the count itself.
const FAR: u32 = u32::MAX;

const SHORT_LENGTH_BITS: u32 = 7;

/// The Golomb order for the index in an entity's id.
const INDEX_ORDER: u32 = 8;

impl BitWriter {
    /// A number that is usually near zero.
    #[inline]
    pub(crate) fn small(&mut self, value: u32) {
        self.golomb(value, 0);
    }

    /// A number that is usually near `expected`, on either side.
    #[inline]
    pub(crate) fn near(&mut self, value: u32, expected: u32) {
        self.small(zigzag(value.wrapping_sub(expected)));
    }

    /// A number of any size below [`MAX_COUNT`].
    #[inline]
    pub(crate) fn count(&mut self, value: u64) {
        let nibbles = (u64::BITS - value.leading_zeros()).div_ceil(4);
        self.golomb(nibbles, NIBBLES_ORDER);
        self.bits(value, nibbles * 4);
    }

    /// A count, as its difference in the Golomb code of this order if something is `expected`.
    #[inline]
    pub(crate) fn count_near(&mut self, value: u64, expected: Option<u64>, order: u32) {
        if let Some(expected) = expected {
            let difference = i32::try_from(value.wrapping_sub(expected) as i64);
            // Counters run ahead more often than behind, so that way gets the shorter codes.
            let code = difference.map_or(FAR, |it| zigzag((it as u32).wrapping_neg()));
            self.golomb(code, order);
            if code != FAR {
                return;
            }
        }
        self.count(value);
    }

    /// A count that is usually small, in the Golomb code of this order.
    #[inline]
    pub(crate) fn length(&mut self, value: u64, order: u32) {
        let code = u32::try_from(value).unwrap_or(FAR);
        self.golomb(code, order);
        if code == FAR {
            self.count(value);
        }
    }

    /// The length of a stream's message, in one byte if it is short. That of the first is always a
    /// count, so that any two releases can read each other's greeting.
    pub(crate) fn message_length(&mut self, len: u64, is_first: bool) {
        if !is_first {
            let is_short = len < 1 << SHORT_LENGTH_BITS;
            self.flag(is_short);
            if is_short {
                return self.bits(len, SHORT_LENGTH_BITS);
            }
        }
        self.count(len);
    }

    /// A mask that has no bits past its lowest `len`.
    pub(crate) fn mask(&mut self, mask: u64, len: u32) {
        self.bits(mask & u64::from(u32::MAX), len.min(32));
        self.bits(mask >> 32, len.saturating_sub(32));
    }

    /// An entity's index and version.
    pub(crate) fn id(&mut self, id: EntityId) {
        self.golomb(id.index(), INDEX_ORDER);
        self.small(id.version());
    }

    /// A flag, and then the value if there is one.
    pub(crate) fn option<T>(&mut self, value: Option<T>, write: impl FnOnce(&mut Self, T)) {
        self.flag(value.is_some());
        if let Some(value) = value {
            write(self, value);
        }
    }

    /// Bytes with their length.
    pub(crate) fn bytes(&mut self, bytes: &[u8]) {
        self.count(bytes.len() as u64);
        self.raw(bytes);
    }

    /// UTF-8 with its length.
    pub(crate) fn text(&mut self, text: &str) {
        self.bytes(text.as_bytes());
    }
}

impl<'a> BitReader<'a> {
    #[inline]
    pub(crate) fn small(&mut self) -> Decoded<u32> {
        self.golomb(0)
    }

    #[inline]
    pub(crate) fn near(&mut self, expected: u32) -> Decoded<u32> {
        Ok(expected.wrapping_add(unzigzag(self.small()?)))
    }

    pub(crate) fn count(&mut self) -> Decoded<u64> {
        let nibbles = self.golomb(NIBBLES_ORDER)?;
        if nibbles > MAX_NIBBLES {
            return Err(OUT_OF_RANGE);
        }
        self.bits(nibbles * 4)
    }

    #[inline]
    pub(crate) fn count_near(&mut self, expected: Option<u64>, order: u32) -> Decoded<u64> {
        let Some(expected) = expected else { return self.count() };
        let code = self.golomb(order)?;
        if code == FAR {
            return self.count();
        }
        let value = expected.checked_sub_signed((unzigzag(code) as i32).into());
        value.filter(|&value| value < MAX_COUNT).ok_or(OUT_OF_RANGE)
    }

    pub(crate) fn length(&mut self, order: u32) -> Decoded<u64> {
        match self.golomb(order)? {
            FAR => self.count(),
            value => Ok(value.into()),
        }
    }

    pub(crate) fn message_length(&mut self, is_first: bool) -> Decoded<u64> {
        if !is_first && self.flag()? { self.bits(SHORT_LENGTH_BITS) } else { self.count() }
    }

    pub(crate) fn mask(&mut self, len: u32) -> Decoded<u64> {
        let low = self.bits(len.min(32))?;
        Ok(low | self.bits(len.saturating_sub(32))? << 32)
    }

    pub(crate) fn id(&mut self) -> Decoded<EntityId> {
        let index = self.golomb(INDEX_ORDER)?;
        let version = self.small()?;
        EntityId::new(index, version).ok_or(OUT_OF_RANGE)
    }

    pub(crate) fn option<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Decoded<T>,
    ) -> Decoded<Option<T>> {
        if self.flag()? { Ok(Some(read(self)?)) } else { Ok(None) }
    }

    pub(crate) fn bytes(&mut self) -> Decoded<&'a [u8]> {
        let len = self.count()?;
        self.raw(len)
    }

    pub(crate) fn text(&mut self) -> Decoded<&'a str> {
        str::from_utf8(self.bytes()?).map_err(|_| Malformed("a text is not UTF-8"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_come_back_at_the_ends_of_their_ranges() {
        let mut out = BitWriter::default();
        out.count(0);
        out.count(MAX_COUNT - 1);
        out.near(u32::MAX, 0);
        out.text("größe");
        out.option(None, BitWriter::small);
        out.option(Some(u32::MAX), BitWriter::small);

        let mut input = BitReader::new(out.as_bytes());
        assert_eq!(input.count(), Ok(0));
        assert_eq!(input.count(), Ok(MAX_COUNT - 1));
        assert_eq!(input.near(0), Ok(u32::MAX));
        assert_eq!(input.text(), Ok("größe"));
        assert_eq!(input.option(BitReader::small), Ok(None));
        assert_eq!(input.option(BitReader::small), Ok(Some(u32::MAX)));
    }

    #[test]
    fn a_count_comes_back_however_far_it_is_from_what_was_expected() {
        let counts = [0, 1, (1 << 31) - 1, 1 << 31, (1 << 31) + 1, 1 << 32, MAX_COUNT - 1];
        for value in counts {
            for expected in counts.map(Some).into_iter().chain([None, Some(MAX_COUNT * 2)]) {
                let mut out = BitWriter::default();
                out.count_near(value, expected, 3);
                assert_eq!(BitReader::new(out.as_bytes()).count_near(expected, 3), Ok(value));
            }
        }
    }

    #[test]
    fn a_count_past_its_bound_is_refused() {
        let mut out = BitWriter::default();
        out.count(MAX_COUNT);
        assert_eq!(BitReader::new(out.as_bytes()).count(), Err(OUT_OF_RANGE));

        out.clear();
        out.count(6);
        assert!(BitReader::new(out.as_bytes()).bytes().is_err());
    }
}
