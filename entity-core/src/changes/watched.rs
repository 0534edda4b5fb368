//! The two rows of each entity that a class's change hooks compare.

use crate::Entity;
use crate::class::{FieldInfo, RegisteredClass};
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

/// For each cell of a class that has change hooks, the values that those last heard of, and the
/// ones that they are to hear of next.
#[derive(Clone)]
pub(super) struct WatchedValues {
    /// The fields that have a hook.
    fields: FieldMask,
    /// One row: the values that the constructor gave the entity that is being spawned.
    constructed: Records,
    reported: Records,
    latest: Records,
    rounds: Vec<Round>,
}

impl WatchedValues {
    pub(super) fn new(class: &RegisteredClass) -> Self {
        let has_hook = |field| class.change_hooks().iter().any(|hook| hook.field == field);
        Self {
            fields: (0..class.info().fields.len()).map(has_hook).collect(),
            constructed: Records::new(class.shape(), 1),
            reported: Records::new(class.shape(), 0),
            latest: Records::new(class.shape(), 0),
            rounds: Vec::new(),
        }
    }

    /// Takes a new entity's values as its constructor left them, for [`add_cell`](Self::add_cell).
    pub(super) fn note_constructed<T: Entity>(&mut self, entity: &T) {
        let writer = Writer::storing(self.constructed.row_mut(0));
        T::write_fields(entity, &mut writer.select(self.fields.selection()));
    }

    pub(super) fn add_cell(&mut self) {
        self.reported.push(self.constructed.row(0));
        self.latest.push(self.constructed.row(0));
        self.rounds.push(Round { next_hook: 0, initial: true });
    }

    pub(super) fn retain(&mut self, keep: impl Fn(usize) -> bool + Copy) {
        self.reported.retain(keep);
        self.latest.retain(keep);
        retain_by_cell(&mut self.rounds, keep);
    }

    pub(super) fn reported(&self, cell: usize) -> Row<'_> {
        self.reported.row(cell)
    }

    pub(super) fn latest(&self, cell: usize) -> Row<'_> {
        self.latest.row(cell)
    }

    #[inline]
    pub(super) fn set_latest(&mut self, cell: usize, row: Row<'_>) {
        self.latest.row_mut(cell).assign(row);
    }

    /// Makes the entity's own fields the latest values.
    pub(super) fn capture_latest(&mut self, cell: usize, entity: &dyn AnyCell) {
        entity.write_row(self.latest.row_mut(cell), self.fields.selection());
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
            if initial || self.differs(cell, &class.info().fields[hook.field]) {
                self.rounds[cell].next_hook = index as u32 + 1;
                return Some(index);
            }
        }
        if self.is_mid_round(cell) {
            self.reported.row_mut(cell).assign(self.latest.row(cell));
            self.rounds[cell] = Round { next_hook: 0, initial: false };
        }
        None
    }

    fn differs(&self, cell: usize, field: &FieldInfo) -> bool {
        field.of(self.reported(cell)) != field.of(self.latest(cell))
    }
}
