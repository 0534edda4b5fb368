//! The ordered record of what happened to entities, for an extension to replay elsewhere.

use std::mem;

use crate::state::Core;
use crate::storage::{Place, Serial};
use crate::value::{FieldSelection, Records};
use crate::{ClassId, DestroyReason, EntityId, Tag};

/// One thing that happened to one entity.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Entry {
    /// The entity.
    pub id: EntityId,
    /// What happened.
    pub kind: EntryKind,
}

/// What a journal's [`Entry`] records.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum EntryKind {
    /// Its constructor ran.
    #[non_exhaustive]
    Spawned {
        /// Its class.
        class: ClassId,
        /// The parent that it was spawned with.
        parent: Option<EntityId>,
        /// The tag that it was spawned with.
        tag: Option<Tag>,
    },
    /// It got this parent, or none.
    ParentSet(Option<EntityId>),
    /// It got this tag, or none.
    TagSet(Option<Tag>),
    /// Its interpolated fields jumped.
    Teleported,
    /// Its `on_destroy` returned.
    #[non_exhaustive]
    Destroyed {
        /// Why.
        reason: DestroyReason,
        /// The row of its last synced values, among those of its class that
        /// [`take_journal`](crate::extend::take_journal) gives.
        values: usize,
        /// The newest entity whose `on_constructed` had begun. Any newer one gets its own later,
        /// although its spawn is earlier in the journal.
        newest_constructed: EntityId,
    },
}

/// The entries that the extension has not taken yet.
#[derive(Debug)]
pub(crate) struct Journal {
    entries: Vec<Entry>,
    /// For each class, the last row of each entity that `entries` destroys.
    final_values: Vec<Records>,
    /// The newest entity whose `on_constructed` has begun.
    newest_constructed: Option<(Serial, EntityId)>,
}

impl Journal {
    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    /// Swaps what it holds for the caller's buffers, of which `entries` must be empty.
    pub(crate) fn take(&mut self, entries: &mut Vec<Entry>, final_values: &mut Vec<Records>) {
        mem::swap(&mut self.entries, entries);
        final_values.resize_with(self.final_values.len(), Records::default);
        for (taken, kept) in final_values.iter_mut().zip(&mut self.final_values) {
            taken.reset(kept.shape(), 0);
            mem::swap(taken, kept);
        }
    }
}

impl Core {
    /// Until this is called, the `record` methods do nothing.
    pub(crate) fn start_journal(&mut self) {
        if self.journal.is_none() {
            let classes = self.registry.classes().iter();
            let final_values = classes.map(|class| Records::new(class.shape(), 0)).collect();
            self.journal =
                Some(Journal { entries: Vec::new(), final_values, newest_constructed: None });
        }
    }

    #[inline]
    pub(crate) fn record(&mut self, id: EntityId, kind: impl FnOnce() -> EntryKind) {
        if let Some(journal) = &mut self.journal {
            journal.entries.push(Entry { id, kind: kind() });
        }
    }

    /// Notes that the entity's `on_constructed` has begun.
    #[inline]
    pub(crate) fn record_construction(&mut self, id: EntityId) {
        if let Some(journal) = &mut self.journal {
            let constructed = Some((self.entities.serial(id), id));
            journal.newest_constructed = journal.newest_constructed.max(constructed);
        }
    }

    /// Notes that the entity's `on_destroy` has returned, with its last synced values.
    #[inline]
    pub(crate) fn record_destroy(&mut self, place: Place, reason: DestroyReason) {
        let Some(journal) = &mut self.journal else { return };
        let final_values = &mut journal.final_values[place.class.index()];
        let values = final_values.len();
        final_values.resize(values + 1);
        if let Some(cell) = self.entities.table(place.class).cell(place.cell) {
            cell.write_row(final_values.row_mut(values), FieldSelection::All);
        }
        let newest_constructed = journal.newest_constructed.map_or(place.id, |(_, id)| id);
        journal.entries.push(Entry {
            id: place.id,
            kind: EntryKind::Destroyed { reason, values, newest_constructed },
        });
    }
}
