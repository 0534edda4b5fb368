//! The outside of a packet, which is the same in both directions.

use std::ops::Range;

use super::{BitReader, BitWriter, Decoded, Malformed};
use crate::{DisconnectReason, MAX_PACKET_BYTES};

/// Room for all of a packet but its acknowledgements, stream bytes and body.
pub(crate) const HEADER_ROOM: usize = 72;

/// The first byte of every packet: its kind, so that stray data is seldom mistaken for one.
const DATA: u64 = 0xE1;
const CLOSE: u64 = 0xE2;

/// What has arrived from the other side.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Acks {
    /// How much of the stream, with no gap.
    pub(crate) stream: u64,
    /// Runs of packet numbers, newest first.
    pub(crate) runs: Vec<Range<u64>>,
    /// From the server: the tick that was next when the newest of them arrived.
    pub(crate) arrival: u64,
}

impl Acks {
    pub(crate) const MOST_RUNS: usize = 128;

    pub(crate) fn write(&self, out: &mut BitWriter) {
        out.count(self.stream);
        out.count(self.arrival);
        out.small(self.runs.len() as u32);
        let mut previous = None::<u64>;
        for run in &self.runs {
            match previous {
                None => out.count(run.end),
                Some(start) => out.small((start - run.end - 1) as u32),
            }
            out.golomb((run.end - run.start - 1) as u32, 1);
            previous = Some(run.start);
        }
    }

    /// Overwrites `self`, to keep its memory.
    pub(crate) fn read(&mut self, bytes: &[u8]) -> Decoded<()> {
        const BAD: Malformed = Malformed("acknowledgements are out of range");
        let input = &mut BitReader::new(bytes);
        (self.stream, self.arrival) = (input.count()?, input.count()?);
        self.runs.clear();
        for _ in 0..(input.small()? as usize).min(Self::MOST_RUNS) {
            let end = match self.runs.last() {
                None => input.count()?,
                Some(run) => run.start.checked_sub(u64::from(input.small()?) + 1).ok_or(BAD)?,
            };
            self.runs.push(end.checked_sub(u64::from(input.golomb(1)?) + 1).ok_or(BAD)?..end);
        }
        Ok(())
    }
}

/// A piece of the ordered stream.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Segment<'a> {
    pub(crate) offset: u64,
    pub(crate) bytes: &'a [u8],
}

/// What each of the server's packets for a tick says about it. Batches are counted from 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TickHeader {
    pub(crate) tick: u64,
    /// How fast the server's time runs.
    pub(crate) time_scale: f32,
    /// No later chunk has a baseline before this.
    pub(crate) floor: u64,
    /// How many batches there are up to this tick.
    pub(crate) batches: u64,
    /// How many of them must be read before this packet's chunks.
    pub(crate) needs: u64,
    /// This packet's place among the tick's.
    pub(crate) part: u32,
    /// How many of the first parts give the full state of the client's predicted entities. `None`
    /// if some of it was held back.
    pub(crate) predicted_parts: Option<u32>,
}

impl TickHeader {
    /// No client could follow a faster server.
    const MOST_TIME_SCALE: f32 = 1000.0;

    fn write(out: &mut BitWriter, header: Self) {
        out.count(header.tick);
        out.count(header.tick - header.floor);
        out.count(header.batches);
        out.option((header.needs > 0).then(|| header.batches - header.needs), BitWriter::count);
        out.small(header.part);
        out.option(header.predicted_parts, BitWriter::small);
        let scale = Some(header.time_scale).filter(|&scale| scale != 1.0);
        out.option(scale, |out, scale| out.bits(scale.to_bits().into(), 32));
    }

    fn read(input: &mut BitReader<'_>) -> Decoded<Self> {
        let tick = input.count()?;
        let (floor, batches) = (input.below(tick)?, input.count()?);
        let needs = input.option(|input| input.below(batches))?.unwrap_or(0);
        let (part, predicted_parts) = (input.small()?, input.option(BitReader::small)?);
        let scale =
            input.option(|input| input.bits(32))?.map_or(1.0, |bits| f32::from_bits(bits as u32));
        let time_scale = if scale >= 0.0 { scale.min(Self::MOST_TIME_SCALE) } else { 1.0 };
        Ok(Self { tick, time_scale, floor, batches, needs, part, predicted_parts })
    }
}

#[derive(Debug)]
pub(crate) enum Packet<'a> {
    Data {
        number: u64,
        /// Coded [`Acks`].
        acks: Option<&'a [u8]>,
        tick: Option<TickHeader>,
        segment: Option<Segment<'a>>,
        /// Chunks from the server, and runs of inputs from a client.
        body: &'a [u8],
    },
    Close(DisconnectReason),
}

impl<'a> Packet<'a> {
    pub(crate) fn write(&self, out: &mut BitWriter) {
        match self {
            &Self::Data { number, acks, tick, segment, body } => {
                out.bits(DATA, 8);
                out.count(number);
                out.option(tick, TickHeader::write);
                out.option(acks, BitWriter::bytes);
                out.option(segment, |out, segment| {
                    out.count(segment.offset);
                    out.bytes(segment.bytes);
                });
                out.raw(body);
            }
            Self::Close(reason) => {
                let (code, text) = reason.to_wire();
                out.bits(CLOSE, 8);
                out.small(code);
                out.bytes(
                    &text.as_bytes()[..text.floor_char_boundary(MAX_PACKET_BYTES - HEADER_ROOM)],
                );
            }
        }
    }

    pub(crate) fn read(bytes: &'a [u8]) -> Decoded<Self> {
        const UNKNOWN: Malformed = Malformed("a packet is of an unknown kind");
        if bytes.len() > MAX_PACKET_BYTES {
            return Err(Malformed("a packet is too long"));
        }
        let input = &mut BitReader::new(bytes);
        match input.bits(8)? {
            DATA => Ok(Self::Data {
                number: input.count()?,
                tick: input.option(TickHeader::read)?,
                acks: input.option(BitReader::bytes)?,
                segment: input.option(|input| {
                    Ok(Segment { offset: input.count()?, bytes: input.bytes()? })
                })?,
                body: input.rest(),
            }),
            CLOSE => DisconnectReason::from_wire(input.small()?, input.text()?)
                .map(Self::Close)
                .ok_or(UNKNOWN),
            _ => Err(UNKNOWN),
        }
    }
}
