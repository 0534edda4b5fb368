//! An entity's values at a moment between two ticks.

use entity_core::extend::{Records, RowMut};

use super::timeline::{Timeline, Update};
use crate::catalog::{NetClass, copy_field};

/// The received values of one entity.
pub(super) struct Track<'a> {
    pub(super) class: &'a NetClass,
    pub(super) timeline: &'a Timeline,
    pub(super) seat: usize,
    /// The ticks between the server's sends.
    pub(super) send_every: u64,
}

impl Track<'_> {
    /// Sets the interpolated fields in `out` to their values at `time`. `ends` is working memory.
    pub(super) fn sample(&self, time: f64, ends: &mut Records, out: RowMut<'_>) -> Option<()> {
        let Self { class, timeline, seat, .. } = *self;
        let mut from = timeline.latest(time as u64, seat)?;
        let mut to = timeline.next(time as u64, seat).unwrap_or(from);
        let mut fraction = 1.0;
        if self.is_continuous(from, to) {
            let start = self.start_of_move(from, to) as f64;
            fraction = ((time - start) / (to.tick() as f64 - start)).clamp(0.0, 1.0);
        } else if time.ceil() >= to.tick() as f64 {
            // A jump shows from the moment that its tick is applied.
            from = to;
        } else {
            to = from;
        }

        ends.reset(class.codec.shape(), 2);
        for (at, update) in [from, to].into_iter().enumerate() {
            ends.row_mut(at).words.copy_from_slice(update.row(seat).words);
            if !class.is_exact(update.visibility) {
                class.codec.dequantize(ends.row_mut(at));
            }
        }
        // A field that is hidden at either end has nothing to blend from, or to.
        let is_visible = |word| {
            let mut hidden =
                class.hidden_fields(from.visibility).chain(class.hidden_fields(to.visibility));
            !hidden.any(|field| field.words.contains(&word))
        };
        let ends = [ends.row(0).words, ends.row(1).words];
        class.info.schema.root().blend(ends, fraction as f32, out.words, is_visible);
        Some(())
    }

    /// Sets the rewound fields in `out` to what was drawn at `time`.
    pub(super) fn rewind(&self, time: f64, ends: &mut Records, mut out: RowMut<'_>) -> Option<()> {
        let class = self.class;
        let applied = self.timeline.latest(time.ceil() as u64, self.seat)?;
        let mut values = Records::new(class.codec.shape(), 0);
        values.push(applied.row(self.seat));
        if !class.is_exact(applied.visibility) {
            class.codec.dequantize(values.row_mut(0));
        }
        for field in &class.info.fields {
            if field.rewind && !class.is_hidden(field, applied.visibility) {
                copy_field(field, values.row(0), &mut out);
            }
        }
        self.sample(time, ends, out);
        Some(())
    }

    /// Whether the entity moved from one update to the other, and did not jump.
    fn is_continuous(&self, from: &Update, to: &Update) -> bool {
        let teleports = |update: &Update| update.row(self.seat).words.last().copied();
        !to.is_first && to.tick() > from.tick() && teleports(from) == teleports(to)
    }

    /// The last tick at which the entity still had the values of `from`, as far as is known.
    ///
    /// Nothing is sent for an entity at rest, so `from` may be long ago. Blending from there would
    /// show it creeping off before it really moved.
    fn start_of_move(&self, from: &Update, to: &Update) -> u64 {
        let mut start = from.tick().max(to.baseline.unwrap_or(0));
        if to.were_still >> self.seat & 1 == 1 {
            start = start.max(to.tick().saturating_sub(self.send_every));
        }
        if start + self.send_every >= to.tick() {
            return start;
        }
        // Some sends between the two are missing for this entity: it was at rest, or their packets
        // are lost or late. If it is known to have rested, then take it that it went on resting
        // through the last update that came for its neighbours.
        let before =
            from.tick().checked_sub(1).and_then(|tick| self.timeline.latest(tick, self.seat));
        let has_rested = start > from.tick()
            || before.is_some_and(|before| before.row(self.seat) == from.row(self.seat));
        if has_rested {
            start = start.max(self.timeline.last_before(to.tick()).unwrap_or(0));
        }
        start
    }
}
