//! Shows other values than the current ones for a moment: blended for drawing, or rewound.

use crate::class::FieldInfo;
use crate::lifecycle::EntryKind;
use crate::scope::Sealed;
use crate::state::Core;
use crate::storage::{Flags, Place};
use crate::value::{Reader, Records, RowMut, Stash};
use crate::{ClassId, EntityId};

/// Blends an entity that another world steps. False leaves it as it is.
pub(crate) type Sampler = fn(&Core, EntityId, RowMut<'_>) -> bool;

/// The interpolated fields of one class, as they were before the last step.
#[derive(Debug, Default)]
struct Previous {
    fields: Vec<bool>,
    values: Records,
    /// False for a row that has teleported since.
    blends: Vec<bool>,
}

#[derive(Debug, Default)]
pub(crate) struct Smoothing {
    /// By class. Empty until something is drawn, so that a server pays nothing.
    previous: Vec<Previous>,
    /// The runner whose steps are blended.
    pub(crate) runner: usize,
    pub(crate) sampler: Option<Sampler>,
}

impl Smoothing {
    pub(crate) fn retain(&mut self, class: ClassId, keep: impl Fn(usize) -> bool + Copy) {
        if let Some(previous) = self.previous.get_mut(class.index()) {
            previous.values.retain(keep);
            let mut rows = 0..;
            previous.blends.retain(|_| rows.next().is_some_and(keep));
        }
    }
}

impl Core {
    pub(crate) fn start_smoothing(&mut self) {
        if self.smoothing.previous.is_empty() {
            self.smoothing.previous.extend(self.classes.iter().map(|class| Previous {
                fields: class.info.fields.iter().map(|field| field.interpolated).collect(),
                values: Records::new(class.info.schema.root().shape(), 0),
                blends: Vec::new(),
            }));
        }
    }

    /// Called before each step of the blended runner.
    pub(crate) fn remember_previous(&mut self) {
        for (class, previous) in self.classes.iter().zip(&mut self.smoothing.previous) {
            if !previous.fields.contains(&true) {
                continue;
            }
            previous.values.resize(class.ids.len());
            previous.blends.clear();
            previous.blends.extend((0..class.ids.len()).map(|row| {
                let cell = class.column.cell(row as u32);
                cell.and_then(|cell| cell.write(previous.values.row_mut(row), &previous.fields))
                    .is_some()
            }));
        }
    }

    /// The same in a replay, which moves only the predicted entities.
    pub(crate) fn remember_predicted(&mut self) {
        for place in self.predicted.values().filter_map(|&id| self.slots.alive(id)) {
            let (index, row) = (place.class.index(), place.row as usize);
            let previous = self.smoothing.previous.get_mut(index);
            let Some(previous) = previous.filter(|it| it.fields.contains(&true)) else { continue };
            if previous.blends.len() <= row {
                previous.values.resize(row + 1);
                previous.blends.resize(row + 1, false);
            }
            let cell = self.classes[index].column.cell(place.row);
            previous.blends[row] = cell
                .and_then(|cell| cell.write(previous.values.row_mut(row), &previous.fields))
                .is_some();
        }
    }

    pub(crate) fn teleport(&mut self, id: EntityId) {
        let Some(place) = self.slots.alive(id) else { return };
        self.record(place.id, || EntryKind::Teleported);
        let previous = self.smoothing.previous.get_mut(place.class.index());
        if let Some(blends) =
            previous.and_then(|previous| previous.blends.get_mut(place.row as usize))
        {
            *blends = false;
        }
    }

    /// Turns an entity's current values into those to draw. False if they are the same.
    pub(crate) fn blend(&self, place: Place, values: RowMut<'_>, scratch: &mut Vec<u32>) -> bool {
        let info = &self.class(place.class).info;
        let sampler = self.smoothing.sampler.filter(|_| !self.slots.owns(place.id));
        if let Some(sample) = sampler.filter(|_| !self.slots[place.id].has(Flags::PREDICTED)) {
            return sample(self, place.id, values);
        }
        let (previous, row) = (&self.smoothing.previous[place.class.index()], place.row as usize);
        if previous.blends.get(row) != Some(&true) {
            return false;
        }
        scratch.clear();
        scratch.extend_from_slice(values.words);
        let fraction = self.clock.blend_fraction(self.smoothing.runner);
        let ends = [previous.values.row(row).words, scratch];
        info.schema.root().blend(ends, fraction, values.words, |_| true);
        values.words != scratch
    }
}

/// Lets `sample` replace the `selected` fields of every entity while `look` runs.
pub(crate) fn overlay<S: Sealed, R>(
    scope: &mut S,
    selected: fn(&FieldInfo) -> bool,
    mut sample: impl FnMut(&Core, Place, RowMut<'_>) -> bool,
    look: impl FnOnce(&S) -> R,
) -> R {
    struct Replaced {
        fields: Vec<bool>,
        places: Vec<Place>,
        stash: Stash,
    }

    struct Restore<'a, S: Sealed>(&'a mut S, Vec<Replaced>);

    impl<S: Sealed> Drop for Restore<'_, S> {
        fn drop(&mut self) {
            for Replaced { fields, places, stash } in &mut self.1 {
                for &place in &*places {
                    let reader = Reader::swapping_back(fields, stash);
                    self.0.__access().cell(place).and_then(|cell| cell.read_from(reader));
                }
            }
        }
    }

    let mut restore = Restore(scope, Vec::new());
    let Restore(scope, replaced) = &mut restore;
    for index in 0..scope.__view().core.classes.len() {
        let class = &scope.__view().core.classes[index];
        if !class.info.fields.iter().any(selected) {
            continue;
        }
        let (shape, rows) = (class.info.schema.root().shape(), class.ids.len());
        let fields = class.info.fields.iter().map(selected).collect();
        let Replaced { fields, places, stash } =
            replaced.push_mut(Replaced { fields, places: Vec::new(), stash: Stash::default() });
        let mut shown = Records::new(shape, 1);
        for row in 0..rows {
            let view = scope.__view();
            let place =
                view.core.classes[index].ids[row].alive().and_then(|id| view.core.slots.place(id));
            let Some(place) = place else { continue };
            if view.cell(place).and_then(|cell| cell.write(shown.row_mut(0), fields)).is_none() {
                continue;
            }
            if sample(view.core, place, shown.row_mut(0)) {
                places.push(place);
                let reader = Reader::swapping_out(shown.row(0), fields, stash);
                scope.__access().cell(place).and_then(|cell| cell.read_from(reader));
            }
        }
    }
    look(restore.0)
}
