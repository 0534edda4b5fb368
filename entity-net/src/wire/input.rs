//! The last few inputs of one entity, which every client packet repeats.
//!
//! Each sample is coded against the one before it. If it is for the very next tick, as is usual,
//! its tick is left out and its view time is a step of about one tick.

use entity_core::EntityId;
use entity_core::extend::Records;

use super::allowance::Allowance;
use super::bits::{BitReader, BitWriter};
use super::codec::Codec;
use super::columns::Columns;
use super::view_time::ViewTime;
use super::{Decoded, Malformed};

/// One tick's input.
#[derive(Clone, Debug)]
pub(crate) struct Sample {
    pub(crate) tick: u64,
    pub(crate) view: ViewTime,
    /// One row.
    pub(crate) value: Records,
}

/// One entity's samples, still coded, since only its class's codec can read them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct InputRun<'a> {
    pub(crate) entity: EntityId,
    coded: &'a [u8],
}

impl<'a> InputRun<'a> {
    /// The most samples in a run.
    pub(crate) const LONGEST: usize = 32;

    /// `samples` are oldest first, and there is at least one.
    pub(crate) fn write<'s>(
        out: &mut BitWriter,
        entity: EntityId,
        codec: &Codec,
        samples: impl ExactSizeIterator<Item = &'s Sample>,
    ) {
        let mut coded = BitWriter::default();
        let mut columns = Columns::default();
        coded.small(samples.len() as u32 - 1);
        let mut previous = None;
        let mut previous_value = Records::new(codec.shape(), 1);
        for sample in samples {
            write_times(&mut coded, sample, previous);
            let mut value = sample.value.clone();
            codec.quantize(value.flat_mut());
            columns.write(&mut coded, codec, &previous_value, &value, &mut []);
            previous = Some(sample);
            previous_value = value;
        }
        out.id(entity);
        out.bytes(coded.as_bytes());
    }

    pub(crate) fn read(input: &mut BitReader<'a>) -> Decoded<Self> {
        Ok(Self { entity: input.id()?, coded: input.bytes()? })
    }

    /// Decodes the samples, oldest first.
    pub(crate) fn samples(self, codec: &Codec, allowance: &mut Allowance) -> Decoded<Vec<Sample>> {
        let input = &mut BitReader::new(self.coded);
        let count = (input.small()? as usize).saturating_add(1);
        if count > Self::LONGEST {
            return Err(Malformed("a packet holds too many inputs"));
        }
        let mut samples = Vec::new();
        let mut quantized = Records::new(codec.shape(), 1);
        for _ in 0..count {
            let (tick, view) = read_times(input, samples.last())?;
            Columns::read(input, codec, &mut quantized, allowance, &mut [])?;
            let mut value = quantized.clone();
            codec.dequantize(value.flat_mut());
            samples.push(Sample { tick, view, value });
        }
        Ok(samples)
    }
}

/// Writes a sample's tick and view time.
fn write_times(out: &mut BitWriter, sample: &Sample, previous: Option<&Sample>) {
    if let Some(previous) = previous
        && previous.tick + 1 == sample.tick
        && let Some(step) = sample.view.units_since(previous.view)
    {
        out.flag(true);
        out.near(step, ViewTime::PER_TICK);
    } else {
        out.flag(false);
        out.count(sample.tick);
        sample.view.write(out);
    }
}

/// Reads a sample's tick and view time.
fn read_times(input: &mut BitReader<'_>, previous: Option<&Sample>) -> Decoded<(u64, ViewTime)> {
    let follows_previous = input.flag()?;
    if follows_previous {
        let step = input.near(ViewTime::PER_TICK)?;
        let previous = previous.ok_or(Malformed("the first input has no tick"))?;
        Ok((previous.tick + 1, previous.view.later_by(step)))
    } else {
        Ok((input.count()?, ViewTime::read(input)?))
    }
}
