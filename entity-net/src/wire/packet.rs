//! The outside of a packet, which is the same in both directions.

use std::time::Duration;

use super::acks::Acks;
use super::bits::{BitReader, BitWriter};
use super::lane::{Lane, Lanes};
use super::reference::Reference;
use super::tick_header::TickHeader;
use super::{Decoded, MAX_COUNT, Malformed};
use crate::MAX_PACKET_BYTES;
use crate::peer::DisconnectReason;

/// Room, in bytes, for all of a packet but its acknowledgements, stream bytes and body.
pub(crate) const HEADER_ROOM: usize = 72;

/// What IP and UDP add to each packet.
pub(crate) const IP_AND_UDP_BYTES: usize = 28;

// A packet starts with its kind. That takes a whole byte, so that stray data is seldom mistaken for
// a packet. These three are the same in every release, as is a client's first packet, so that two
// builds can tell each other that they differ.
const KIND_BITS: u32 = 8;
const DATA: u64 = 0xE1;
const CLOSE: u64 = 0xE2;
const STALL: u64 = 0xE3;

// Data with a reference has a shorter kind, since stray data would seldom name a reference.
const SHORT_KIND_BITS: u32 = 2;
const DATA_WITH_REFERENCE: u64 = 0;

// The Golomb orders of a packet's distance from its reference, and of a segment's place and length.
const DISTANCE_ORDER: u32 = 2;
const OFFSET_ORDER: u32 = 8;
const LENGTH_ORDER: u32 = 6;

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
const TOO_LATE: Malformed = Malformed("a packet is too late to read");

/// A piece of an ordered stream.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Segment<'a> {
    pub(crate) lane: Lane,
    /// How many bytes of the stream come before it.
    pub(crate) offset: u64,
    pub(crate) bytes: &'a [u8],
}

impl<'a> Segment<'a> {
    fn write(&self, out: &mut BitWriter, expected: Option<&Reference>) {
        out.flag(self.lane == Lane::Large);
        out.count_near(self.offset, expected_offset(self.lane, expected), OFFSET_ORDER);
        match expected {
            Some(_) => out.length(self.bytes.len() as u64, LENGTH_ORDER),
            None => out.count(self.bytes.len() as u64),
        }
        out.raw(self.bytes);
    }

    fn read(input: &mut BitReader<'a>, expected: Option<&Reference>) -> Decoded<Self> {
        let lane = if input.flag()? { Lane::Large } else { Lane::Events };
        let offset = input.count_near(expected_offset(lane, expected), OFFSET_ORDER)?;
        let len = if expected.is_some() { input.length(LENGTH_ORDER)? } else { input.count()? };
        Ok(Self { lane, offset, bytes: input.raw(len)? })
    }
}

/// Beside a large value's bytes, a whole offset costs next to nothing.
fn expected_offset(lane: Lane, expected: Option<&Reference>) -> Option<u64> {
    expected.filter(|_| lane == Lane::Events).map(|it| it.events_offset)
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
    /// What its headers are differences from.
    pub(crate) reference: Option<Reference>,
    /// Whether it has [`Acks`], as the first of a send does. They are kept apart, for their memory.
    pub(crate) has_acks: bool,
    pub(crate) tick: Option<TickHeader>,
    pub(crate) segment: Option<Segment<'a>>,
    /// Chunks from the server, and runs of inputs from a client.
    pub(crate) body: &'a [u8],
}

impl<'a> DataPacket<'a> {
    /// `acks` are left out unless it has them. `scratch` is working memory.
    pub(crate) fn write(&self, out: &mut BitWriter, acks: &Acks, scratch: &mut BitWriter) {
        if let Some(reference) = self.reference {
            out.bits(DATA_WITH_REFERENCE, SHORT_KIND_BITS);
            out.bits(reference.name(), Reference::NAME_BITS);
            out.golomb((self.number - reference.number - 1) as u32, DISTANCE_ORDER);
        } else {
            out.bits(DATA, KIND_BITS);
            out.count(self.number);
        }
        let expected = self.reference.map(|it| it.carried_on(self.number));
        let expected = expected.as_ref();
        out.option(self.tick, |out, header| header.write(out, expected));
        out.flag(self.has_acks);
        if self.has_acks && expected.is_some() {
            acks.write(out, expected);
        } else if self.has_acks {
            // A client's first packet is the same in every release, and has them with a length.
            scratch.clear();
            acks.write(scratch, None);
            out.bytes(scratch.as_bytes());
        }
        out.option(self.segment, |out, segment| segment.write(out, expected));
        out.raw(self.body);
    }

    /// Reads what follows the number.
    fn read(
        input: &mut BitReader<'a>,
        number: u64,
        reference: Option<Reference>,
        acks: &mut Acks,
    ) -> Decoded<Self> {
        let expected = reference.map(|it| it.carried_on(number));
        let expected = expected.as_ref();
        let tick = input.option(|input| TickHeader::read(input, expected))?;
        let has_acks = input.flag()?;
        if has_acks && expected.is_some() {
            acks.read(input, expected)?;
        } else if has_acks {
            acks.read(&mut BitReader::new(input.bytes()?), None)?;
        }
        let segment = input.option(|input| Segment::read(input, expected))?;
        Ok(Self { number, reference, has_acks, tick, segment, body: input.rest() })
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

    /// `find` gives the reference that has some name. If the packet has acknowledgements, they
    /// overwrite `acks`.
    pub(crate) fn read(
        bytes: &'a [u8],
        find: impl FnOnce(u64) -> Option<Reference>,
        acks: &mut Acks,
    ) -> Decoded<Self> {
        if bytes.len() > MAX_PACKET_BYTES {
            return Err(Malformed("a packet is too long"));
        }
        let input = &mut BitReader::new(bytes);
        let short_kind = input.bits(SHORT_KIND_BITS)?;
        if short_kind == DATA_WITH_REFERENCE {
            let reference = find(input.bits(Reference::NAME_BITS)?).ok_or(TOO_LATE)?;
            let number = reference.number + 1 + u64::from(input.golomb(DISTANCE_ORDER)?);
            if number >= MAX_COUNT {
                return Err(Malformed("a packet's number is out of range"));
            }
            return DataPacket::read(input, number, Some(reference), acks).map(Self::Data);
        }
        match short_kind | input.bits(KIND_BITS - SHORT_KIND_BITS)? << SHORT_KIND_BITS {
            DATA => {
                let number = input.count()?;
                DataPacket::read(input, number, None, acks).map(Self::Data)
            }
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
        match Packet::read(out.as_bytes(), |_| None, &mut Acks::default()) {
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
