//! The last few inputs of one entity, which every client packet repeats.

use entity_core::EntityId;
use entity_core::extend::Records;

use super::{Allowance, BitReader, BitWriter, Codec, Columns, Decoded, Malformed};

/// The moment that a client was drawing, in 256ths of the server's ticks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ViewTime(u64);

impl ViewTime {
    const PER_TICK: u64 = 256;

    pub(crate) fn from_ticks(ticks: f64) -> Self {
        Self(((ticks * Self::PER_TICK as f64).round() as u64).min(super::MAX_COUNT - 1))
    }

    pub(crate) fn ticks(self) -> f64 {
        self.0 as f64 / Self::PER_TICK as f64
    }

    pub(crate) fn write(self, out: &mut BitWriter) {
        out.count(self.0);
    }

    pub(crate) fn read(input: &mut BitReader<'_>) -> Decoded<Self> {
        input.count().map(Self)
    }
}

/// One tick's input.
#[derive(Clone, Debug)]
pub(crate) struct Sample {
    pub(crate) tick: u64,
    pub(crate) view: ViewTime,
    /// One row.
    pub(crate) value: Records,
}

/// One entity's samples, still coded, since only its class can read them.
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
        let (mut coded, mut columns) = (BitWriter::default(), Columns::default());
        coded.small(samples.len() as u32 - 1);
        let (mut old, mut last) = (Records::new(codec.shape(), 1), None::<&Sample>);
        for sample in samples {
            let steady = last.filter(|last| last.tick + 1 == sample.tick);
            let view_step =
                steady.and_then(|last| u32::try_from(sample.view.0.checked_sub(last.view.0)?).ok());
            coded.option(view_step, |coded, step| coded.near(step, ViewTime::PER_TICK as u32));
            if view_step.is_none() {
                coded.count(sample.tick);
                sample.view.write(&mut coded);
            }
            let mut new = sample.value.clone();
            codec.quantize(new.flat_mut());
            columns.write(&mut coded, codec, &old, &new, &mut []);
            (old, last) = (new, Some(sample));
        }
        out.id(entity);
        out.bytes(coded.as_bytes());
    }

    pub(crate) fn read(input: &mut BitReader<'a>) -> Decoded<Self> {
        Ok(Self { entity: input.id()?, coded: input.bytes()? })
    }

    pub(crate) fn samples(self, codec: &Codec, allowance: &mut Allowance) -> Decoded<Vec<Sample>> {
        let input = &mut BitReader::new(self.coded);
        let count = input.small()? as usize;
        if count >= Self::LONGEST {
            return Err(Malformed("a packet holds too many inputs"));
        }
        let (mut samples, mut coded) = (Vec::<Sample>::new(), Records::new(codec.shape(), 1));
        for _ in 0..=count {
            let view_step = input.option(|input| input.near(ViewTime::PER_TICK as u32))?;
            let (tick, view) = match (view_step, samples.last()) {
                (Some(step), Some(last)) => {
                    (last.tick + 1, ViewTime(last.view.0 + u64::from(step)))
                }
                (Some(_), None) => return Err(Malformed("the first input has no tick")),
                (None, _) => (input.count()?, ViewTime::read(input)?),
            };
            Columns::read(input, codec, &mut coded, allowance, &mut [])?;
            let mut value = coded.clone();
            codec.dequantize(value.flat_mut());
            samples.push(Sample { tick, view, value });
        }
        Ok(samples)
    }
}
