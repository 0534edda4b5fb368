//! `on_constructed` and `on_late_constructed`.
//!
//! Entities that are spawned together make a *batch*. Each gets its `on_constructed` at once, and
//! its `on_late_constructed` when the batch ends, by when it can rely on the others.

use std::collections::VecDeque;

use super::Task;
use crate::class::LifeHook;
use crate::state::Core;
use crate::{ClassId, CreationState, EntityId};

/// The entities that wait for `on_late_constructed`, oldest first.
#[derive(Clone, Default)]
pub(super) struct OpenBatch(VecDeque<EntityId>);

impl OpenBatch {
    #[inline]
    pub(super) fn add(&mut self, id: EntityId) {
        self.0.push_back(id);
    }

    #[inline]
    fn take_oldest(&mut self) -> Option<EntityId> {
        self.0.pop_front()
    }
}

impl Core {
    /// With no hook to run and no task to wait for, the new entity is constructed at once.
    #[inline(always)]
    pub(super) fn queue_on_constructed(&mut self, id: EntityId, class: ClassId) {
        let class = self.registry.class(class);
        if self.tasks.is_empty()
            && !class.has_hook(LifeHook::Constructed)
            && class.handlers().is_empty()
        {
            self.entities.set_state(id, CreationState::Constructed);
            self.record_construction(id);
        } else {
            self.tasks.push_back(Task::Construct(id));
        }
    }

    /// Takes an entity one state closer to `goal`, and runs that state's hook. False if it is there
    /// already, or gone.
    #[inline]
    pub(super) fn construct_towards(&mut self, id: EntityId, goal: CreationState) -> bool {
        let Some(place) = self.place(id) else { return false };
        let state = self.entities[place.id].state();
        if state >= goal {
            return false;
        }
        let (next_state, hook) = match state {
            CreationState::New => (CreationState::Constructed, LifeHook::Constructed),
            _ => (CreationState::LateConstructed, LifeHook::LateConstructed),
        };
        self.entities.set_state(place.id, next_state);
        self.record_construction(place.id);
        if hook == LifeHook::Constructed {
            self.subscribe_declared_handlers(place);
        }
        self.run_life_hook(place, hook, None);
        true
    }

    /// Runs `on_late_constructed` for the whole batch, and then the change hooks that are queued,
    /// which include the batch's initial calls.
    pub(crate) fn end_batch(&mut self) {
        self.settle();
        loop {
            if let Some(id) = self.lifecycle.batch.take_oldest() {
                let Some(place) = self.place(id) else { continue };
                self.changes.queue(place);
                self.construct_towards(id, CreationState::LateConstructed);
            } else if !self.run_queued_change_hook() {
                return;
            }
            self.settle();
        }
    }

    /// Ends the batch, and then runs the change hooks of every entity that has changed.
    pub(crate) fn end_batch_and_report_changes(&mut self) {
        self.end_batch();
        self.queue_dirty_for_change_hooks();
        self.end_batch();
    }
}
