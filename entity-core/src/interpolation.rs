//! The values to draw between two steps.

use crate::class::Registry;
use crate::journal::EntryKind;
use crate::lifecycle::Task;
use crate::state::Core;
use crate::storage::{ClassTable, Place, retain_by_cell};
use crate::value::{FieldMask, Records, RowMut};
use crate::{ClassId, EntityId};

/// Turns the values of an entity that another world steps into those to draw. False leaves them.
pub(crate) type SampleFn = fn(&Core, EntityId, RowMut<'_>) -> bool;

/// The interpolated fields of one class as they were before the last step, by cell.
#[derive(Clone, Debug)]
struct PreviousValues {
    fields: FieldMask,
    rows: Records,
    /// False for a cell that was empty then, or whose entity has teleported since.
    usable: Vec<bool>,
}

impl PreviousValues {
    /// Copies a cell's current values, and tells whether it had any.
    #[inline]
    fn copy_cell(&mut self, table: &ClassTable, index: usize) -> bool {
        let Some(cell) = table.cell(index as u32) else { return false };
        cell.write_row(self.rows.row_mut(index), self.fields.selection()).is_some()
    }
}

/// The earlier values that drawing blends from.
#[derive(Clone, Debug)]
pub(crate) struct Interpolation {
    /// By class. Empty until something is drawn, so that a server pays nothing.
    previous: Vec<PreviousValues>,
    runner: usize,
    sampler: Option<SampleFn>,
    /// Has the last word on every entity that is drawn.
    adjuster: Option<SampleFn>,
}

impl Interpolation {
    pub(crate) fn new(runner: usize) -> Self {
        Self { previous: Vec::new(), runner, sampler: None, adjuster: None }
    }

    /// The index of the runner whose steps are blended.
    pub(crate) fn runner(&self) -> usize {
        self.runner
    }

    pub(crate) fn set_sampler(&mut self, sampler: SampleFn) {
        self.sampler = Some(sampler);
    }

    pub(crate) fn set_adjuster(&mut self, adjuster: SampleFn) {
        self.adjuster = Some(adjuster);
    }

    /// Whether anything has been drawn yet.
    pub(crate) fn is_started(&self) -> bool {
        !self.previous.is_empty()
    }

    /// Makes values be kept from the next step on.
    pub(crate) fn start(&mut self, registry: &Registry) {
        if self.previous.is_empty() {
            self.previous.extend(registry.classes().iter().map(|class| PreviousValues {
                fields: class.info().fields.iter().map(|field| field.interpolated).collect(),
                rows: Records::new(class.shape(), 0),
                usable: Vec::new(),
            }));
        }
    }

    /// Follows a column that drops the cells that `keep` rejects.
    pub(crate) fn retain(&mut self, class: ClassId, keep: impl Fn(usize) -> bool + Copy) {
        if let Some(previous) = self.previous.get_mut(class.index()) {
            previous.rows.retain(keep);
            retain_by_cell(&mut previous.usable, keep);
        }
    }
}

impl Core {
    /// Keeps the values to blend from, before a step of the blended runner.
    pub(crate) fn keep_values_to_blend(&mut self) {
        for (table, previous) in self.entities.tables().iter().zip(&mut self.interpolation.previous)
        {
            if previous.fields.selects_none() {
                continue;
            }
            previous.rows.resize(table.cell_count());
            previous.usable.resize(table.cell_count(), false);
            for cell in 0..table.cell_count() {
                previous.usable[cell] = previous.copy_cell(table, cell);
            }
        }
    }

    /// The same in a replay, which moves only the predicted entities.
    pub(crate) fn keep_predicted_values_to_blend(&mut self) {
        if self.prediction.is_rehearsing() {
            return;
        }
        for id in self.prediction.ids() {
            let Some(place) = self.living_place(id) else { continue };
            let Some(previous) = self.interpolation.previous.get_mut(place.class.index()) else {
                continue;
            };
            if previous.fields.selects_none() {
                continue;
            }
            let cell = place.cell as usize;
            if previous.usable.len() <= cell {
                previous.rows.resize(cell + 1);
                previous.usable.resize(cell + 1, false);
            }
            previous.usable[cell] = previous.copy_cell(self.entities.table(place.class), cell);
        }
    }

    /// Draws the entity at its current values until the next step.
    pub(crate) fn teleport(&mut self, id: EntityId) {
        let Some(place) = self.living_place(id) else { return };
        if self.prediction.is_rehearsing() {
            return;
        }
        self.record(place.id, || EntryKind::Teleported);
        for observer in self.registry.observers().teleport.iter().cloned() {
            self.tasks.push_back(Task::Call(place.id, Box::new(move |ctx| observer(ctx))));
        }
        if let Some(previous) = self.interpolation.previous.get_mut(place.class.index())
            && let Some(usable) = previous.usable.get_mut(place.cell as usize)
        {
            *usable = false;
        }
    }

    /// Turns an entity's current values into those to draw. False if they are the same.
    pub(crate) fn blend(&self, place: Place, values: RowMut<'_>, scratch: &mut Vec<u32>) -> bool {
        let RowMut { words, lists } = values;
        let is_blended = self.blend_in_time(place, RowMut { words, lists }, scratch);
        let adjuster = self.interpolation.adjuster;
        let is_adjusted =
            adjuster.is_some_and(|adjust| adjust(self, place.id, RowMut { words, lists }));
        is_blended || is_adjusted
    }

    /// [`blend`](Self::blend), before any adjustment.
    fn blend_in_time(&self, place: Place, values: RowMut<'_>, scratch: &mut Vec<u32>) -> bool {
        if let Some(sample) = self.interpolation.sampler
            && !self.entities.issued_here(place.id)
            && !self.is_predicted(place)
        {
            return sample(self, place.id, values);
        }
        let previous = &self.interpolation.previous[place.class.index()];
        let cell = place.cell as usize;
        if previous.usable.get(cell) != Some(&true) {
            return false;
        }
        scratch.clear();
        scratch.extend_from_slice(values.words);
        let fraction = self.clock.blend_fraction(self.interpolation.runner);
        let ends = [previous.rows.row(cell).words, scratch];
        self.class_info(place.class).schema.root().blend(ends, fraction, values.words, |_| true);
        values.words != scratch
    }
}
