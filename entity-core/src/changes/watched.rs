//! The two rows of each entity that a class's change hooks compare.

use super::Follows;
use crate::Entity;
use crate::class::RegisteredClass;
use crate::storage::{AnyCell, retain_by_cell};
use crate::value::{FieldMask, Records, Row, Writer};

/// How far an entity is through a *round*: one pass over its class's change hooks, in which each
/// runs if its field has changed.
#[derive(Clone, Copy)]
struct Round {
    /// The next hook to consider, or 0 between rounds.
    next_hook: u32,
    /// Whether this is its first round, in which every hook runs.
    initial: bool,
}

impl Round {
    const FIRST: Self = Self { next_hook: 0, initial: true };
}

/// For each cell, the values that some hooks last heard of, and the ones that they are to hear of next.
#[derive(Clone)]
pub(super) struct Comparison {
    /// The fields that have one of these hooks.
    fields: FieldMask,
    reported: Records,
    latest: Records,
}

impl Comparison {
    /// `None` if the class has no hook that `follows` this.
    fn new(class: &RegisteredClass, follows: Follows) -> Option<Self> {
        let hooks = class.change_hooks();
        let has_hook = |field| hooks.iter().any(|it| it.field == field && it.follows == follows);
        let fields: FieldMask = (0..class.info().fields.len()).map(has_hook).collect();
        let rows = Records::new(class.shape(), 0);
        (!fields.selects_none()).then(|| Self { fields, reported: rows.clone(), latest: rows })
    }

    fn push(&mut self, constructed: Row<'_>) {
        self.reported.push(constructed);
        self.latest.push(constructed);
    }

    pub(super) fn reported(&self, cell: usize) -> Row<'_> {
        self.reported.row(cell)
    }

    pub(super) fn latest(&self, cell: usize) -> Row<'_> {
        self.latest.row(cell)
    }
}

/// What the change hooks of a class compare, and how far each entity's are.
#[derive(Clone)]
pub(super) struct WatchedValues {
    /// The fields that have a hook.
    fields: FieldMask,
    /// One row: the values that the constructor gave the entity that is being spawned.
    constructed: Records,
    /// By what their hooks [follow](Follows).
    comparisons: [Option<Comparison>; 2],
    rounds: Vec<Round>,
}

pub(super) fn fields_with_hooks(class: &RegisteredClass) -> FieldMask {
    let has_hook = |field| class.change_hooks().iter().any(|hook| hook.field == field);
    (0..class.info().fields.len()).map(has_hook).collect()
}

impl WatchedValues {
    pub(super) fn new(class: &RegisteredClass) -> Self {
        Self {
            fields: fields_with_hooks(class),
            constructed: Records::new(class.shape(), 1),
            comparisons: [Follows::Server, Follows::Prediction]
                .map(|it| Comparison::new(class, it)),
            rounds: Vec::new(),
        }
    }

    /// Takes a new entity's values as its constructor left them, for [`add_cell`](Self::add_cell).
    pub(super) fn note_constructed<T: Entity>(&mut self, entity: &T) {
        let writer = Writer::storing(self.constructed.row_mut(0));
        T::write_fields(entity, &mut writer.select(self.fields.selection()));
    }

    pub(super) fn add_cell(&mut self) {
        self.comparisons.iter_mut().flatten().for_each(|it| it.push(self.constructed.row(0)));
        self.rounds.push(Round::FIRST);
    }

    /// [`add_cell`](Self::add_cell), for an entity whose constructor's values were noted elsewhere.
    #[cfg(feature = "serde")]
    pub(super) fn add_cell_with(&mut self, constructed: Row<'_>) {
        self.comparisons.iter_mut().flatten().for_each(|it| it.push(constructed));
        self.rounds.push(Round::FIRST);
    }

    pub(super) fn retain(&mut self, keep: impl Fn(usize) -> bool + Copy) {
        for comparison in self.comparisons.iter_mut().flatten() {
            comparison.reported.retain(keep);
            comparison.latest.retain(keep);
        }
        retain_by_cell(&mut self.rounds, keep);
    }

    /// What a hook of the class compares.
    pub(super) fn comparison(&self, follows: Follows) -> &Comparison {
        self.comparisons[follows as usize].as_ref().expect("it is made for each hook of the class")
    }

    /// Makes `row` the latest values of the hooks that follow the server.
    #[inline]
    pub(super) fn set_latest(&mut self, cell: usize, row: Row<'_>) {
        if let Some(comparison) = &mut self.comparisons[Follows::Server as usize] {
            comparison.latest.row_mut(cell).assign(row);
        }
    }

    /// Makes the entity's own fields the latest values of some hooks.
    pub(super) fn capture_latest(&mut self, follows: Follows, cell: usize, entity: &dyn AnyCell) {
        if let Some(Comparison { fields, latest, .. }) = &mut self.comparisons[follows as usize] {
            entity.write_row(latest.row_mut(cell), fields.selection());
        }
    }

    pub(super) fn is_initial(&self, cell: usize) -> bool {
        self.rounds[cell].initial
    }

    pub(super) fn is_mid_round(&self, cell: usize) -> bool {
        self.rounds[cell].next_hook > 0
    }

    /// Moves the round on to the next hook that has to run, and gives its index. If there is none,
    /// the round ends, and the latest values count as reported.
    pub(super) fn next_due_hook(&mut self, cell: usize, class: &RegisteredClass) -> Option<usize> {
        let Round { next_hook, initial } = self.rounds[cell];
        for (index, hook) in class.change_hooks().iter().enumerate().skip(next_hook as usize) {
            let (field, values) = (&class.info().fields[hook.field], self.comparison(hook.follows));
            if initial || field.of(values.reported(cell)) != field.of(values.latest(cell)) {
                self.rounds[cell].next_hook = index as u32 + 1;
                return Some(index);
            }
        }
        if self.is_mid_round(cell) {
            for Comparison { reported, latest, .. } in self.comparisons.iter_mut().flatten() {
                reported.row_mut(cell).assign(latest.row(cell));
            }
            self.rounds[cell] = Round { next_hook: 0, initial: false };
        }
        None
    }
}
