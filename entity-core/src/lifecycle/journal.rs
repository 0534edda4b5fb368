//! The ordered record of what happened to entities, for an extension to replay elsewhere.

use crate::state::Core;
use crate::value::Records;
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

#[derive(Debug)]
pub(crate) struct Journal {
    pub(crate) entries: Vec<Entry>,
    /// By class.
    pub(crate) final_values: Vec<Records>,
    /// With its serial.
    pub(crate) newest_constructed: Option<(u64, EntityId)>,
}

impl Core {
    #[inline]
    pub(crate) fn record(&mut self, id: EntityId, kind: impl FnOnce() -> EntryKind) {
        if let Some(journal) = &mut self.journal {
            journal.entries.push(Entry { id, kind: kind() });
        }
    }

    #[inline]
    pub(super) fn record_construction(&mut self, id: EntityId) {
        if let Some(journal) = &mut self.journal {
            journal.newest_constructed =
                journal.newest_constructed.max(Some((self.slots.serial(id), id)));
        }
    }

    #[inline]
    pub(super) fn record_destroy(&mut self, place: crate::storage::Place, reason: DestroyReason) {
        let Some(journal) = &mut self.journal else { return };
        let finals = &mut journal.final_values[place.class.index()];
        let values = finals.len();
        finals.resize(values + 1);
        if let Some(cell) = self.classes[place.class.index()].column.cell(place.row) {
            cell.write(finals.row_mut(values), &[]);
        }
        let newest_constructed = journal.newest_constructed.map_or(place.id, |(_, id)| id);
        journal.entries.push(Entry {
            id: place.id,
            kind: EntryKind::Destroyed { reason, values, newest_constructed },
        });
    }
}
