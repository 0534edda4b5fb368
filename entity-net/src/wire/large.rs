//! What travels in the stream of large values: those that do not fit in a packet.
//!
//! Such a value may take longer to arrive than either side keeps its baselines. So both sides keep
//! a *keyframe* for its seat, which is the last row that this stream carried, and every message
//! is a difference from that.

use super::bits::{BitReader, BitWriter};
use super::block::SEATS_PER_BLOCK;
use super::version::Version;
use super::{Decoded, Malformed};

const KIND_BITS: u32 = 2;
const PIN: u64 = 0;
const VALUES: u64 = 1;
const FORGET: u64 = 2;

/// One seat, as both sides name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct SeatName {
    pub(crate) class: u32,
    /// The block's number within its class.
    pub(crate) block: u32,
    pub(crate) seat: u8,
}

impl SeatName {
    fn write(self, out: &mut BitWriter) {
        out.small(self.class);
        out.small(self.block);
        out.bits(self.seat.into(), SEATS_PER_BLOCK.ilog2());
    }

    fn read(input: &mut BitReader<'_>) -> Decoded<Self> {
        let (class, block) = (input.small()?, input.small()?);
        Ok(Self { class, block, seat: input.bits(SEATS_PER_BLOCK.ilog2())? as u8 })
    }
}

/// One message of the stream of large values. `needs_events` event messages must be read first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LargeMessage<'a> {
    /// Makes a seat's values as of `tick` its keyframe. It is short, and so arrives while the
    /// client still has that tick.
    Pin { needs_events: u64, seat: SeatName, tick: u64 },
    /// A chunk of one seat, which becomes its keyframe. It is a difference from the last keyframe,
    /// or else from zeros.
    Values { needs_events: u64, version: Version, from_keyframe: bool, chunk: &'a [u8] },
    /// Drops the keyframe of a seat that the client no longer sees.
    Forget { seat: SeatName },
}

impl<'a> LargeMessage<'a> {
    pub(crate) fn needs_events(&self) -> u64 {
        match *self {
            Self::Pin { needs_events, .. } | Self::Values { needs_events, .. } => needs_events,
            Self::Forget { .. } => 0,
        }
    }

    pub(crate) fn write(&self, out: &mut BitWriter) {
        match *self {
            Self::Pin { needs_events, seat, tick } => {
                out.bits(PIN, KIND_BITS);
                out.count(needs_events);
                seat.write(out);
                out.count(tick);
            }
            Self::Values { needs_events, version, from_keyframe, chunk } => {
                out.bits(VALUES, KIND_BITS);
                out.count(needs_events);
                version.write(out);
                out.flag(from_keyframe);
                out.raw(chunk);
            }
            Self::Forget { seat } => {
                out.bits(FORGET, KIND_BITS);
                seat.write(out);
            }
        }
    }

    pub(crate) fn read(bytes: &'a [u8]) -> Decoded<Self> {
        let input = &mut BitReader::new(bytes);
        match input.bits(KIND_BITS)? {
            PIN => Ok(Self::Pin {
                needs_events: input.count()?,
                seat: SeatName::read(input)?,
                tick: input.count()?,
            }),
            VALUES => Ok(Self::Values {
                needs_events: input.count()?,
                version: Version::read(input)?,
                from_keyframe: input.flag()?,
                chunk: input.rest(),
            }),
            FORGET => Ok(Self::Forget { seat: SeatName::read(input)? }),
            _ => Err(Malformed("a message is of an unknown kind")),
        }
    }
}
