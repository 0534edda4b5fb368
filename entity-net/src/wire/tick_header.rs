//! The header that only the server's packets have.

use super::bits::{BitReader, BitWriter};
use super::reference::Reference;
use super::version::MessageCounts;
use super::{Decoded, MAX_COUNT, Malformed};

/// No client could follow a faster server.
const MAX_TIME_SCALE: f32 = 1000.0;

/// The Golomb order for how many event messages there have been since the reference.
const MESSAGES_ORDER: u32 = 2;

/// What each of the server's packets for a tick says about it. Messages are counted from 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TickHeader {
    pub(crate) tick: u64,
    /// How fast the server's time runs.
    pub(crate) time_scale: f32,
    /// No later chunk has either of its baselines before this tick.
    pub(crate) floor: u64,
    /// How many event messages there are up to this tick.
    pub(crate) messages: u64,
    /// What must be read before this packet's chunks.
    pub(crate) needs: MessageCounts,
    /// This packet's place among those of its send.
    pub(crate) part: u32,
    /// How many of the first parts give the full state of the client's predicted entities. `None`
    /// if some of it was held back.
    pub(crate) predicted_parts: Option<u32>,
    /// How many large messages that state takes besides.
    pub(crate) predicted_large: u64,
    /// Bit `n` is set if the client's input for the tick `n` before this one has come too late.
    pub(crate) late_inputs: u16,
}

impl TickHeader {
    pub(super) fn write(&self, out: &mut BitWriter, expected: Option<&Reference>) {
        let is_steady = expected
            .map(|it| (self.tick, self.floor, self.messages) == (it.tick, it.floor, it.messages));
        if let Some(is_steady) = is_steady {
            out.flag(is_steady);
        }
        if is_steady != Some(true) {
            out.count_near(self.tick, expected.map(|it| it.tick), 0);
            out.count_near(self.tick - self.floor, expected.map(floor_age), 0);
            out.count_near(self.messages, expected.map(|it| it.messages), MESSAGES_ORDER);
        }
        out.flag(self.needs.events > 0);
        if self.needs.events > 0 {
            out.count_near(self.needs.events, Some(self.messages), 0);
        }
        out.small(self.part);
        out.option(self.predicted_parts, BitWriter::small);

        // At the usual speed, with no large value on its way and no late input, the rest is one bit.
        let is_scaled = self.time_scale != 1.0;
        let is_unusual =
            is_scaled || self.needs.large > 0 || self.predicted_large > 0 || self.late_inputs != 0;
        out.flag(is_unusual);
        if is_unusual {
            out.count(self.needs.large);
            out.count(self.predicted_large);
            let scale = is_scaled.then_some(self.time_scale);
            out.option(scale, |out, scale| out.bits(scale.to_bits().into(), 32));
            let late = Some(self.late_inputs).filter(|&late| late != 0);
            out.option(late, |out, late| out.bits(late.into(), u16::BITS));
        }
    }

    pub(super) fn read(input: &mut BitReader<'_>, expected: Option<&Reference>) -> Decoded<Self> {
        let (tick, floor, messages) = match expected {
            Some(it) if input.flag()? => (it.tick, Some(it.floor), it.messages),
            _ => {
                let tick = input.count_near(expected.map(|it| it.tick), 0)?;
                let floor = tick.checked_sub(input.count_near(expected.map(floor_age), 0)?);
                (tick, floor, input.count_near(expected.map(|it| it.messages), MESSAGES_ORDER)?)
            }
        };
        let events = input.option(|input| input.count_near(Some(messages), 0))?.unwrap_or(0);
        let Some(floor) = floor.filter(|_| events <= messages && tick < MAX_COUNT) else {
            return Err(Malformed("a header is out of range"));
        };
        let mut header = Self {
            tick,
            time_scale: 1.0,
            floor,
            messages,
            needs: MessageCounts { events, large: 0 },
            part: input.small()?,
            predicted_parts: input.option(BitReader::small)?,
            predicted_large: 0,
            late_inputs: 0,
        };
        let is_unusual = input.flag()?;
        if is_unusual {
            header.needs.large = input.count()?;
            header.predicted_large = input.count()?;
            header.time_scale = input.option(read_time_scale)?.unwrap_or(1.0);
            header.late_inputs = input.option(|input| input.bits(u16::BITS))?.unwrap_or(0) as u16;
        }
        Ok(header)
    }
}

fn floor_age(reference: &Reference) -> u64 {
    reference.tick - reference.floor
}

/// Always a scale that a client can run at: one that is negative or `NaN` is read as 1.
fn read_time_scale(input: &mut BitReader<'_>) -> Decoded<f32> {
    let scale = f32::from_bits(input.bits(32)? as u32);
    if scale >= 0.0 { Ok(scale.min(MAX_TIME_SCALE)) } else { Ok(1.0) }
}
