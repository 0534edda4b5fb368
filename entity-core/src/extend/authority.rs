//! Learning what happened in a world, to tell others.

use std::fmt;

use super::{Entry, Records, RowMut};
use crate::lifecycle::Journal;
use crate::storage::{Cell, Slot};
use crate::{ClassId, CreationState, EntityId, Scope, World};

/// Starts the journal and the tracking of changes. From now on a destroyed entity's id is held
/// until [`release`].
pub fn keep_journal(world: &mut World) {
    track_changes(world);
    let shapes = world.core.classes.iter().map(|class| class.info.schema.root().shape());
    let final_values = shapes.map(|shape| Records::new(shape, 0)).collect();
    world.core.journal.get_or_insert(Journal {
        entries: Vec::new(),
        final_values,
        newest_constructed: None,
    });
}

/// Starts the tracking that [`changed`] reports, without a journal.
pub fn track_changes(world: &mut World) {
    for class in world.core.classes.iter_mut().filter(|class| !class.info.local) {
        class.tracking.journaled.get_or_insert_default();
    }
}

/// How many entries wait in the journal, to order other records among them.
pub fn journal_len(scope: &impl Scope) -> usize {
    scope.__view().core.journal.as_ref().map_or(0, |journal| journal.entries.len())
}

/// Moves the journal into `entries`, and the last values of the entities that it destroys into
/// `final_values`, by class. What the two held is dropped, and their memory is used again.
pub fn take_journal(world: &mut World, entries: &mut Vec<Entry>, final_values: &mut Vec<Records>) {
    entries.clear();
    // A level's worth of spawns should not set the size for good.
    entries.shrink_to(
        4096.max(world.core.journal.as_ref().map_or(0, |journal| journal.entries.len() * 4)),
    );
    let Some(journal) = &mut world.core.journal else { return };
    std::mem::swap(&mut journal.entries, entries);
    final_values.resize_with(journal.final_values.len(), Records::default);
    for (taken, kept) in final_values.iter_mut().zip(&mut journal.final_values) {
        taken.reset(kept.shape(), 0);
        std::mem::swap(taken, kept);
    }
}

/// Frees the id of an entity that is gone, and does nothing with any other.
pub fn release(world: &mut World, id: EntityId) {
    let held = |slot: &Slot| slot.row == Slot::NO_ROW && slot.state == CreationState::Destroyed;
    if world.core.journal.is_some() && world.core.slots.get(id).is_some_and(held) {
        world.core.slots.release(id);
    }
}

/// An entity's synced fields, as [`changed`] offers them.
#[derive(Clone, Copy)]
pub struct Fields<'a>(&'a dyn Cell);

impl Fields<'_> {
    /// Writes them over `row`, and tells whether that changed it.
    #[inline]
    pub fn write(self, row: RowMut<'_>) -> bool {
        self.0.write(row, &[]) == Some(true)
    }
}

impl fmt::Debug for Fields<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fields").finish_non_exhaustive()
    }
}

/// Visits each living entity of a synced class that is new or has handed out `&mut` since the
/// last call, class by class.
#[inline]
pub fn changed(world: &mut World, mut visit: impl FnMut(ClassId, EntityId, Fields<'_>)) {
    for class in &mut world.core.classes {
        let Some(touched) = &mut class.tracking.journaled else { continue };
        touched.drain(class.ids.len(), |row| {
            if let (Some(id), Some(cell)) = (class.ids[row].alive(), class.column.cell(row as u32))
            {
                visit(class.info.id, id, Fields(cell));
            }
        });
    }
}
