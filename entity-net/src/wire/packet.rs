//! The outside of a packet, which is the same in both directions.

use std::time::Duration;

use super::bits::{BitReader, BitWriter};
use super::lane::{Lane, Lanes};
use super::tick_header::TickHeader;
use super::{Decoded, Malformed};
use crate::MAX_PACKET_BYTES;
use crate::peer::DisconnectReason;

/// Room, in bytes, for all of a packet but its acknowledgements, stream bytes and body.
pub(crate) const HEADER_ROOM: usize = 72;

/// What IP and UDP add to each packet.
pub(crate) const IP_AND_UDP_BYTES: usize = 28;

// A packet starts with its kind. That takes a whole byte, so that stray data is seldom mistaken for
// a packet.
const KIND_BITS: u32 = 8;
const DATA: u64 = 0xE1;
const CLOSE: u64 = 0xE2;
const STALL: u64 = 0xE3;

// The reasons that a closing packet can give.
const LEFT: u32 = 0;
const KICKED: u32 = 1;
const TIMED_OUT: u32 = 2;
const SHUT_DOWN: u32 = 3;
const MISMATCH: u32 = 4;
const LIMIT: u32 = 5;
const MALFORMED: u32 = 6;
const TRANSPORT: u32 = 7;
const REPLACED: u32 = 8;

const UNKNOWN_KIND: Malformed = Malformed("a packet is of an unknown kind");

/// A piece of an ordered stream.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Segment<'a> {
    pub(crate) lane: Lane,
    /// How many bytes of the stream come before it.
    pub(crate) offset: u64,
    pub(crate) bytes: &'a [u8],
}

impl<'a> Segment<'a> {
    fn write(&self, out: &mut BitWriter) {
        out.flag(self.lane == Lane::Large);
        out.count(self.offset);
        out.bytes(self.bytes);
    }

    fn read(input: &mut BitReader<'a>) -> Decoded<Self> {
        let lane = if input.flag()? { Lane::Large } else { Lane::Events };
        Ok(Self { lane, offset: input.count()?, bytes: input.bytes()? })
    }
}

/// The news that a connection has ended.
#[derive(Clone, Debug)]
pub(crate) struct Goodbye {
    pub(crate) reason: DisconnectReason,
    /// Where the sender's streams end, if it is still sending what it had put in them.
    pub(crate) stream_ends: Option<Lanes<u64>>,
}

impl Goodbye {
    /// Writes as much of the reason's text as fits in a packet of `packet_size`.
    pub(crate) fn write(&self, out: &mut BitWriter, packet_size: usize) {
        out.bits(CLOSE, KIND_BITS);
        out.option(self.stream_ends, |out, ends| {
            out.count(ends.events);
            out.count(ends.large);
        });
        write_reason(out, &self.reason, packet_size - HEADER_ROOM);
    }

    fn read(input: &mut BitReader<'_>) -> Decoded<Self> {
        let stream_ends =
            input.option(|input| Ok(Lanes { events: input.count()?, large: input.count()? }))?;
        Ok(Self { reason: read_reason(input)?, stream_ends })
    }
}

/// Every packet of an open connection.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DataPacket<'a> {
    /// What the other side acknowledges it by.
    pub(crate) number: u64,
    /// Coded [`Acks`](super::Acks).
    pub(crate) acks: Option<&'a [u8]>,
    pub(crate) tick: Option<TickHeader>,
    pub(crate) segment: Option<Segment<'a>>,
    /// Chunks from the server, and runs of inputs from a client.
    pub(crate) body: &'a [u8],
}

impl DataPacket<'_> {
    pub(crate) fn write(&self, out: &mut BitWriter) {
        out.bits(DATA, KIND_BITS);
        out.count(self.number);
        out.option(self.tick, |out, header| header.write(out));
        out.option(self.acks, BitWriter::bytes);
        out.option(self.segment, |out, segment| segment.write(out));
        out.raw(self.body);
    }
}

/// What a transport carries in one datagram.
#[derive(Debug)]
pub(crate) enum Packet<'a> {
    Data(DataPacket<'a>),
    Close(Goodbye),
    /// Its sender may send nothing for this long.
    Stall(Duration),
}

impl<'a> Packet<'a> {
    pub(crate) fn write_stall(out: &mut BitWriter, time: Duration) {
        out.bits(STALL, KIND_BITS);
        out.count(time.as_millis().min(u32::MAX.into()) as u64);
    }

    pub(crate) fn read(bytes: &'a [u8]) -> Decoded<Self> {
        if bytes.len() > MAX_PACKET_BYTES {
            return Err(Malformed("a packet is too long"));
        }
        let input = &mut BitReader::new(bytes);
        match input.bits(KIND_BITS)? {
            DATA => Ok(Self::Data(DataPacket {
                number: input.count()?,
                tick: input.option(TickHeader::read)?,
                acks: input.option(BitReader::bytes)?,
                segment: input.option(Segment::read)?,
                body: input.rest(),
            })),
            CLOSE => Ok(Self::Close(Goodbye::read(input)?)),
            STALL => Ok(Self::Stall(Duration::from_millis(input.count()?))),
            _ => Err(UNKNOWN_KIND),
        }
    }
}

fn write_reason(out: &mut BitWriter, reason: &DisconnectReason, longest_text: usize) {
    let (code, text) = match reason {
        DisconnectReason::Left => (LEFT, ""),
        DisconnectReason::Kicked(text) => (KICKED, text.as_str()),
        DisconnectReason::TimedOut => (TIMED_OUT, ""),
        DisconnectReason::ShutDown => (SHUT_DOWN, ""),
        DisconnectReason::Mismatch(text) => (MISMATCH, text.as_str()),
        DisconnectReason::Limit(text) => (LIMIT, text.as_str()),
        DisconnectReason::Malformed(text) => (MALFORMED, text.as_str()),
        DisconnectReason::Transport(text) => (TRANSPORT, text.as_str()),
        DisconnectReason::Replaced => (REPLACED, ""),
    };
    out.small(code);
    out.text(&text[..text.floor_char_boundary(longest_text)]);
}

fn read_reason(input: &mut BitReader<'_>) -> Decoded<DisconnectReason> {
    let code = input.small()?;
    let text = input.text()?;
    match code {
        LEFT => Ok(DisconnectReason::Left),
        KICKED => Ok(DisconnectReason::Kicked(text.to_owned())),
        TIMED_OUT => Ok(DisconnectReason::TimedOut),
        SHUT_DOWN => Ok(DisconnectReason::ShutDown),
        MISMATCH => Ok(DisconnectReason::Mismatch(text.to_owned())),
        LIMIT => Ok(DisconnectReason::Limit(text.to_owned())),
        MALFORMED => Ok(DisconnectReason::Malformed(text.to_owned())),
        TRANSPORT => Ok(DisconnectReason::Transport(text.to_owned())),
        REPLACED => Ok(DisconnectReason::Replaced),
        _ => Err(UNKNOWN_KIND),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn round_trip(reason: DisconnectReason) -> DisconnectReason {
        let mut out = BitWriter::default();
        Goodbye { reason, stream_ends: None }.write(&mut out, MAX_PACKET_BYTES);
        match Packet::read(out.as_bytes()) {
            Ok(Packet::Close(goodbye)) => goodbye.reason,
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn every_reason_comes_back() {
        let text = || "why".to_owned();
        for reason in [
            DisconnectReason::Left,
            DisconnectReason::Kicked(text()),
            DisconnectReason::TimedOut,
            DisconnectReason::ShutDown,
            DisconnectReason::Mismatch(text()),
            DisconnectReason::Limit(text()),
            DisconnectReason::Malformed(text()),
            DisconnectReason::Transport(text()),
            DisconnectReason::Replaced,
        ] {
            assert_eq!(round_trip(reason.clone()), reason);
        }
    }

    #[test]
    fn a_long_reason_is_cut_between_characters() {
        let text = format!("a{}", "€".repeat(MAX_PACKET_BYTES));
        let cut = format!("a{}", "€".repeat((MAX_PACKET_BYTES - HEADER_ROOM - 1) / "€".len()));
        assert_eq!(round_trip(DisconnectReason::Kicked(text)), DisconnectReason::Kicked(cut));
    }
}
