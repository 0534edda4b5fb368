//! The header that only the server's packets have.

use super::Decoded;
use super::bits::{BitReader, BitWriter};

/// No client could follow a faster server.
const MAX_TIME_SCALE: f32 = 1000.0;

/// What each of the server's packets for a tick says about it. Event messages are counted from 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TickHeader {
    pub(crate) tick: u64,
    /// How fast the server's time runs.
    pub(crate) time_scale: f32,
    /// No later chunk has a baseline before this tick.
    pub(crate) floor: u64,
    /// How many event messages there are up to this tick.
    pub(crate) messages: u64,
    /// How many of them must be read before this packet's chunks.
    pub(crate) needs: u64,
    /// This packet's place among the tick's.
    pub(crate) part: u32,
    /// How many of the first parts give the full state of the client's predicted entities. `None`
    /// if some of it was held back.
    pub(crate) predicted_parts: Option<u32>,
}

impl TickHeader {
    pub(super) fn write(&self, out: &mut BitWriter) {
        out.count(self.tick);
        out.below(self.floor, self.tick);
        out.count(self.messages);
        out.flag(self.needs > 0);
        if self.needs > 0 {
            out.below(self.needs, self.messages);
        }
        out.small(self.part);
        out.option(self.predicted_parts, BitWriter::small);
        write_time_scale(out, self.time_scale);
    }

    pub(super) fn read(input: &mut BitReader<'_>) -> Decoded<Self> {
        let tick = input.count()?;
        let floor = input.below(tick)?;
        let messages = input.count()?;
        let needs = if input.flag()? { input.below(messages)? } else { 0 };
        let part = input.small()?;
        let predicted_parts = input.option(BitReader::small)?;
        let time_scale = read_time_scale(input)?;
        Ok(Self { tick, time_scale, floor, messages, needs, part, predicted_parts })
    }
}

/// The usual scale of 1 takes a single bit.
fn write_time_scale(out: &mut BitWriter, scale: f32) {
    let is_scaled = scale != 1.0;
    out.flag(is_scaled);
    if is_scaled {
        out.bits(scale.to_bits().into(), 32);
    }
}

/// Always a scale that a client can run at: one that is negative or `NaN` is read as 1.
fn read_time_scale(input: &mut BitReader<'_>) -> Decoded<f32> {
    let is_scaled = input.flag()?;
    if !is_scaled {
        return Ok(1.0);
    }
    let scale = f32::from_bits(input.bits(32)? as u32);
    if scale >= 0.0 { Ok(scale.min(MAX_TIME_SCALE)) } else { Ok(1.0) }
}
