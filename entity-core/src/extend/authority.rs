//! Learning what happened in a world, to tell others.

use std::fmt;

use super::{Entry, Records, RowMut};
use crate::journal::Journal;
use crate::storage::{AnyCell, DirtyReader};
use crate::value::FieldSelection;
use crate::{ClassId, EntityId, Scope, World};

/// Starts the journal and the tracking of changes. From now on a destroyed entity's id is held
/// until [`release`].
pub fn keep_journal(world: &mut World) {
    track_changes(world);
    world.core.start_journal();
}

/// Starts the tracking that [`changed`] reports, without a journal.
pub fn track_changes(world: &mut World) {
    let core = &mut world.core;
    for class in core.registry.classes().iter().filter(|class| !class.info().local) {
        core.entities.table_mut(class.info().id).track_dirty_for(DirtyReader::Extension);
    }
}

/// How many entries wait in the journal, to order other records among them.
pub fn journal_len(scope: &impl Scope) -> usize {
    scope.__world().core.journal.as_ref().map_or(0, Journal::len)
}

/// Moves the journal into `entries`, and the last values of the entities that it destroys into
/// `final_values`, by class. What the two held is dropped, and their memory is used again.
pub fn take_journal(world: &mut World, entries: &mut Vec<Entry>, final_values: &mut Vec<Records>) {
    entries.clear();
    // A level's worth of spawns should not set the size for good.
    entries.shrink_to(4096.max(journal_len(world) * 4));
    if let Some(journal) = &mut world.core.journal {
        journal.take(entries, final_values);
    }
}

/// Frees the id of an entity that is gone, and does nothing with any other.
pub fn release(world: &mut World, id: EntityId) {
    world.core.free_held_id(id);
}

/// An entity's synced fields, as [`changed`] offers them.
#[derive(Clone, Copy)]
pub struct Fields<'a>(&'a dyn AnyCell);

impl Fields<'_> {
    /// Writes them over `row`, and tells whether that changed it.
    #[inline]
    pub fn write(self, row: RowMut<'_>) -> bool {
        self.0.write_row(row, FieldSelection::All) == Some(true)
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
    for table in world.core.entities.tables_mut() {
        let class = table.class();
        table.drain_dirty_cells(DirtyReader::Extension, |id, cell| visit(class, id, Fields(cell)));
    }
}

/// Runs `act`, and adds to `touched` the entities that it alone would make [`changed`] visit, also
/// if it panics. `changed` still visits them. `act` must not step the world, or call either function.
///
/// For this project's crates alone, and no promise.
#[doc(hidden)]
pub fn changed_by(
    world: &mut World,
    touched: &mut impl Extend<EntityId>,
    act: impl FnOnce(&mut World),
) {
    for table in world.core.entities.tables_mut() {
        table.set_dirty_aside(DirtyReader::Extension);
    }
    let mut world = scopeguard::guard(world, |world| {
        for table in world.core.entities.tables_mut() {
            table.bring_dirty_back(DirtyReader::Extension, |id| touched.extend([id]));
        }
    });
    act(&mut world);
}
