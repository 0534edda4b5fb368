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

    /// A count that is at most `top`, and usually close to it.
    pub(crate) fn below(&mut self, value: u64, top: u64) {
        self.count(top - value);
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

    pub(crate) fn below(&mut self, top: u64) -> Decoded<u64> {
        top.checked_sub(self.count()?).ok_or(OUT_OF_RANGE)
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
        out.below(0, MAX_COUNT - 1);
        out.near(u32::MAX, 0);
        out.text("größe");
        out.option(None, BitWriter::small);
        out.option(Some(u32::MAX), BitWriter::small);

        let mut input = BitReader::new(out.as_bytes());
        assert_eq!(input.count(), Ok(0));
        assert_eq!(input.count(), Ok(MAX_COUNT - 1));
        assert_eq!(input.below(MAX_COUNT - 1), Ok(0));
        assert_eq!(input.near(0), Ok(u32::MAX));
        assert_eq!(input.text(), Ok("größe"));
        assert_eq!(input.option(BitReader::small), Ok(None));
        assert_eq!(input.option(BitReader::small), Ok(Some(u32::MAX)));
    }

    #[test]
    fn a_count_past_its_bound_is_refused() {
        let mut out = BitWriter::default();
        out.count(MAX_COUNT);
        assert_eq!(BitReader::new(out.as_bytes()).count(), Err(OUT_OF_RANGE));

        out.clear();
        out.count(6);
        assert_eq!(BitReader::new(out.as_bytes()).below(5), Err(OUT_OF_RANGE));
        assert!(BitReader::new(out.as_bytes()).bytes().is_err());
    }
}
