//! The inputs of one entity that the server may lack, which a client repeats in every packet.
//!
//! A run has its ticks, then its view times, and then its values as a [`Series`].

use entity_core::EntityId;
use entity_core::extend::{Records, Row};

use super::allowance::Allowance;
use super::bits::{BitReader, BitWriter};
use super::codec::Codec;
use super::columns::Series;
use super::view_time::ViewTime;
use super::{Decoded, Malformed};

// Golomb orders: of a run's bytes, of its number of samples, of how far its first view time is
// behind its tick, and of how a step in view time differs from a whole tick.
const LENGTH_ORDER: u32 = 5;
const COUNT_ORDER: u32 = 3;
const VIEW_ORDER: u32 = 12;
const STEP_ORDER: u32 = 6;

/// One tick's input.
#[derive(Clone, Debug)]
pub(crate) struct Sample {
    pub(crate) tick: u64,
    pub(crate) view: ViewTime,
    /// One row.
    pub(crate) value: Records,
}

/// A [`Sample`] whose value is borrowed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SampleRef<'a> {
    pub(crate) tick: u64,
    pub(crate) view: ViewTime,
    pub(crate) value: Row<'a>,
}

/// One entity's samples, still coded, since only its class's codec can read them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct InputRun<'a> {
    pub(crate) entity: EntityId,
    pub(crate) coded: &'a [u8],
}

impl<'a> InputRun<'a> {
    /// The most samples in a run.
    pub(crate) const LONGEST: usize = 32;

    pub(crate) fn write(self, out: &mut BitWriter) {
        out.id(self.entity);
        out.golomb(self.coded.len() as u32, LENGTH_ORDER);
        out.raw(self.coded);
    }

    pub(crate) fn read(input: &mut BitReader<'a>) -> Decoded<Self> {
        let (entity, len) = (input.id()?, input.golomb(LENGTH_ORDER)?);
        Ok(Self { entity, coded: input.raw(len.into())? })
    }
}

/// Codes the samples of a run, and keeps its working memory from one to the next.
///
/// `next_tick` is the client's own, if the run's packet tells it. Ticks are written in full if not.
#[derive(Debug, Default)]
pub(crate) struct InputCoder {
    times: Vec<(u64, ViewTime)>,
    values: Records,
    series: Series,
}

impl InputCoder {
    /// `samples` are oldest first, and there is at least one.
    pub(crate) fn write<'a>(
        &mut self,
        out: &mut BitWriter,
        codec: &Codec,
        next_tick: Option<u64>,
        samples: impl Iterator<Item = &'a Sample>,
    ) {
        self.times.clear();
        self.values.reset(codec.shape(), 0);
        for sample in samples {
            self.times.push((sample.tick, sample.view));
            self.values.push(sample.value.row(0));
        }
        codec.quantize(self.values.flat_mut());
        self.write_times(out, next_tick);
        self.series.write(out, codec, &self.values);
    }

    /// Decodes the samples, oldest first.
    pub(crate) fn read(
        &mut self,
        coded: &[u8],
        codec: &Codec,
        next_tick: Option<u64>,
        allowance: &mut Allowance,
    ) -> Decoded<impl Iterator<Item = SampleRef<'_>> + use<'_>> {
        let input = &mut BitReader::new(coded);
        self.read_times(input, next_tick)?;
        Series::read(input, codec, self.times.len(), &mut self.values, allowance)?;
        codec.dequantize(self.values.flat_mut());
        let samples = self.times.iter().zip(self.values.rows());
        Ok(samples.map(|(&(tick, view), value)| SampleRef { tick, view, value }))
    }

    fn write_times(&self, out: &mut BitWriter, next_tick: Option<u64>) {
        let (count, (first_tick, first_view)) = (self.times.len() as u64, self.times[0]);
        out.golomb(count as u32 - 1, COUNT_ORDER);
        out.count_near(first_tick, next_tick.map(|tick| tick.saturating_sub(count)), 0);
        first_view.write(out, ViewTime::of_tick(first_tick), VIEW_ORDER);

        let has_gaps = self.times.array_windows().any(|[old, new]| old.0 + 1 != new.0);
        out.flag(has_gaps);
        let mut step = Step::default();
        for &[(old_tick, old_view), (tick, view)] in self.times.array_windows() {
            if has_gaps {
                out.count_near(tick, Some(old_tick + 1), 0);
            }
            step.write(out, old_view, view);
        }
    }

    fn read_times(&mut self, input: &mut BitReader<'_>, next_tick: Option<u64>) -> Decoded<()> {
        let count = u64::from(input.golomb(COUNT_ORDER)?) + 1;
        if count > InputRun::LONGEST as u64 {
            return Err(Malformed("a packet holds too many inputs"));
        }
        let mut tick = input.count_near(next_tick.map(|tick| tick.saturating_sub(count)), 0)?;
        let mut view = ViewTime::read(input, ViewTime::of_tick(tick), VIEW_ORDER)?;
        self.times.clear();
        self.times.push((tick, view));

        let has_gaps = input.flag()?;
        let mut step = Step::default();
        for _ in 1..count {
            tick = if has_gaps { input.count_near(Some(tick + 1), 0)? } else { tick + 1 };
            view = step.read(input, view)?;
            self.times.push((tick, view));
        }
        Ok(())
    }
}

/// How far view times move from one sample to the next. That is a frame's time, or two frames'
/// where a frame ran no tick, so it is written as nearly the usual step or else in full.
#[derive(Debug)]
struct Step {
    usual: u64,
    has_repeated: bool,
}

impl Default for Step {
    fn default() -> Self {
        Self { usual: ViewTime::PER_TICK, has_repeated: false }
    }
}

impl Step {
    /// A step is nearly the usual one if it is off by no more than this.
    const NEARLY: u64 = 3;

    fn write(&mut self, out: &mut BitWriter, old: ViewTime, new: ViewTime) {
        let is_usual = new.units_since(old).abs_diff(self.usual) <= Self::NEARLY;
        out.flag(is_usual);
        new.write(out, old.later_by(self.usual), if is_usual { 0 } else { STEP_ORDER });
        self.note(new.units_since(old), is_usual);
    }

    fn read(&mut self, input: &mut BitReader<'_>, old: ViewTime) -> Decoded<ViewTime> {
        let is_usual = input.flag()?;
        let order = if is_usual { 0 } else { STEP_ORDER };
        let new = ViewTime::read(input, old.later_by(self.usual), order)?;
        self.note(new.units_since(old), is_usual);
        Ok(new)
    }

    /// The first step that comes twice stays the usual one.
    fn note(&mut self, step: u64, is_usual: bool) {
        self.has_repeated |= is_usual;
        if !self.has_repeated {
            self.usual = step;
        }
    }
}

#[cfg(test)]
mod tests {
    use entity_core::SyncValue;
    use entity_core::extend::Schema;

    use super::*;

    #[derive(Clone, Default, SyncValue)]
    struct Order {
        aim: f32,
        fire: bool,
        words: Vec<String>,
    }

    #[test]
    fn runs_of_any_ticks_views_and_values_come_back() {
        let mut rng = fastrand::Rng::with_seed(1);
        let codec = Codec::new(&Schema::of::<Order>(), 0);
        let (mut coder, mut order) = (InputCoder::default(), Order::default());
        for _ in 0..500 {
            let (mut tick, mut view) = (rng.u64(..1 << 39) >> rng.u32(..40), rng.f64() * 1e9);
            let mut samples = Vec::new();
            for _ in 0..rng.usize(1..=InputRun::LONGEST) {
                tick += if rng.u8(..30) == 0 { rng.u64(1..1 << 33) } else { 1 };
                view = if rng.u8(..9) == 0 { rng.f64() * 1e11 } else { view + 0.83 };
                match rng.u8(..6) {
                    0 => order.aim += rng.f32(),
                    1 => order.fire = !order.fire,
                    2 => order.words = vec![rng.u32(..).to_string(); rng.usize(..3)],
                    _ => {}
                }
                let (view, value) = (ViewTime::from_ticks(view), Records::of(&order));
                samples.push(Sample { tick, view, value });
            }
            let next_tick = [None, Some(0), Some(tick + 1)][rng.usize(..3)];
            let mut out = BitWriter::default();
            coder.write(&mut out, &codec, next_tick, samples.iter());

            let mut allowance = Allowance { bytes: 1 << 20, depth: 8 };
            let read = coder.read(out.as_bytes(), &codec, next_tick, &mut allowance).unwrap();
            let sent = samples.iter().map(|it| (it.tick, it.view, it.value.row(0)));
            assert!(read.map(|it| (it.tick, it.view, it.value)).eq(sent));
        }
    }
}
