//! Dropping destroyed entities, and freeing their ids.
//!
//! | The id | Is freed |
//! |---|---|
//! | came from a server | as its entity is removed |
//! | is this world's own | when the tick ends, by [`Core::free_removed_ids`] |
//! | is this world's own, and a journal is kept | when the journal's reader says so, by [`Core::free_held_id`] |
//! | is the first id of a confirmed predicted spawn | as its entity is removed, by [`Core::leave_prediction`] |
//! | was taken for an entity whose constructor or `init` panics | at once, by [`Core::create`] |

use super::Task;
use crate::EntityId;
use crate::state::Core;
use crate::storage::{Place, Slot};

/// What is left to do for the entities that have had their `on_destroy`.
#[derive(Clone, Default)]
pub(super) struct Removals {
    /// The entities that stay readable until their cascade ends.
    destroyed: Vec<EntityId>,
    /// Whether they stay readable beyond that, until [`Core::resume_removals`].
    deferred: bool,
    /// The ids to free when the tick ends.
    ids_to_free: Vec<EntityId>,
}

impl Removals {
    #[inline]
    pub(super) fn add(&mut self, destroyed: EntityId) {
        self.destroyed.push(destroyed);
    }
}

impl Core {
    /// Keeps destroyed entities readable, also once their cascade has ended.
    pub(crate) fn defer_removals(&mut self) {
        self.lifecycle.removals.deferred = true;
    }

    /// Ends [`defer_removals`](Self::defer_removals), and removes the entities that it kept.
    pub(crate) fn resume_removals(&mut self) {
        self.lifecycle.removals.deferred = false;
        self.remove_destroyed();
    }

    /// [`resume_removals`](Self::resume_removals) for a `Drop`, which must run no game code: the
    /// entities go with the next call that runs hooks.
    pub(crate) fn resume_removals_later(&mut self) {
        self.lifecycle.removals.deferred = false;
        if !self.lifecycle.removals.destroyed.is_empty() {
            self.tasks.push_back(Task::RemoveDestroyed);
        }
    }

    /// Removes the entities whose `on_destroy` has run, unless that is deferred.
    pub(super) fn remove_destroyed(&mut self) {
        if self.lifecycle.removals.deferred {
            return;
        }
        while let Some(id) = self.lifecycle.removals.destroyed.pop() {
            // An entity's `Drop` may panic, and the rest must still go.
            self.tasks.push_next(Task::RemoveDestroyed);
            if let Some(place) = self.place(id) {
                self.remove(place);
            }
            self.tasks.cancel_next();
        }
    }

    #[inline(always)]
    pub(super) fn remove_unless_deferred(&mut self, place: Place) {
        if self.lifecycle.removals.deferred {
            self.lifecycle.removals.add(place.id);
        } else {
            self.remove(place);
        }
    }

    /// Drops a doomed entity, after which its id resolves to nothing.
    #[inline(always)]
    pub(super) fn remove(&mut self, place: Place) {
        let id = place.id;
        if self.entities[id].is_in_side_tables() {
            self.leave_side_tables(place);
        }
        self.entities.remove(place, |entities| {
            if !entities.issued_here(id) {
                entities.free_id(id);
            } else if self.journal.is_none() {
                self.lifecycle.removals.ids_to_free.push(id);
            }
        });
    }

    fn leave_side_tables(&mut self, place: Place) {
        self.leave_family(place);
        self.store_tag(place.id, None);
        self.leave_events(place);
        self.cancel_family_hooks(place.id);
        self.leave_prediction(place);
    }

    /// Frees the ids of the entities that were removed since the last call.
    pub(crate) fn free_removed_ids(&mut self) {
        for id in self.lifecycle.removals.ids_to_free.drain(..) {
            self.entities.free_id(id);
        }
    }

    /// Frees an id that was held for the journal's reader, and does nothing with any other.
    pub(crate) fn free_held_id(&mut self, id: EntityId) {
        if self.journal.is_some() && self.entities.slots().get(id).is_some_and(Slot::is_held) {
            self.entities.free_id(id);
        }
    }
}
