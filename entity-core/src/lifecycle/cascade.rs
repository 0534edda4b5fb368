//! The hooks of a doomed entity and of its descendants, one step at a time.
//!
//! A step queues the one that follows it *before* it runs a hook, since that hook may panic. A step
//! that may have several hooks to run queues itself again, until it finds none.

use std::sync::Arc;

use super::Task;
use crate::class::LifeHook;
use crate::state::Core;
use crate::storage::{Place, Serial, WorldMut};
use crate::{CreationState, Ctx, DestroyReason, Destroyed, EntityId, EntityRef};

/// The steps of one entity's destruction, in order. The first and the last are only for the root of
/// the cascade: the entity that `destroy` was called on.
#[derive(Clone, Copy, Debug)]
pub(crate) enum DestroyStep {
    BeginCascade,
    /// The construction hooks that it has not had, and the rest of a round of change hooks.
    FinishConstruction,
    /// A round of change hooks for what has changed since the last one.
    ReportChanges,
    /// `on_before_parent_destroy`, for the children from this serial on.
    WarnChildren {
        from: Serial,
    },
    /// The family hooks that it is owed, and the change hooks for what those and the children did.
    LastHooks,
    /// The extensions' dying observers from this index on, and then the [`Destroyed`] event.
    Announce {
        observer: usize,
    },
    OnDestroy,
    /// The journal's entry, with the values that `on_destroy` left.
    Record,
    /// All these steps for each child from this serial on.
    DestroyChildren {
        from: Serial,
    },
    /// The parent's `on_child_removed`, while the child can still be read.
    TellParent,
}

impl Core {
    pub(super) fn run_destroy_step(&mut self, id: EntityId, step: DestroyStep) {
        let Some(place) = self.place(id) else { return };
        match step {
            DestroyStep::BeginCascade => self.begin_cascade(place),
            DestroyStep::FinishConstruction => self.finish_construction(place),
            DestroyStep::ReportChanges => self.report_changes(place),
            DestroyStep::WarnChildren { from } => self.warn_next_child(place, from),
            DestroyStep::LastHooks => self.run_next_last_hook(place),
            DestroyStep::Announce { observer } => self.announce_destroy(place, observer),
            DestroyStep::OnDestroy => self.run_on_destroy(place),
            DestroyStep::Record => self.record_destroyed(place),
            DestroyStep::DestroyChildren { from } => self.destroy_next_child(place, from),
            DestroyStep::TellParent => self.tell_parent(place),
        }
    }

    fn continue_with(&mut self, place: Place, step: DestroyStep) {
        self.tasks.push_next(Task::Destroy(place.id, step));
    }

    /// Replaces the step that had queued itself again, and then found no hook to run.
    fn move_on_to(&mut self, place: Place, step: DestroyStep) {
        self.tasks.cancel_next();
        self.continue_with(place, step);
    }

    fn reason_of(&self, place: Place) -> DestroyReason {
        self.entities[place.id].destroy_reason().unwrap_or(DestroyReason::Destroyed)
    }

    fn begin_cascade(&mut self, place: Place) {
        if self.entities[place.id].state().is_destroyed() {
            // Another cascade has reached it first.
            return;
        }
        // These run in the opposite order.
        self.tasks.push_next(Task::RemoveDestroyed);
        self.continue_with(place, DestroyStep::TellParent);
        self.continue_with(place, DestroyStep::FinishConstruction);
    }

    fn finish_construction(&mut self, place: Place) {
        self.continue_with(place, DestroyStep::FinishConstruction);
        let ran_a_hook = self.construct_towards(place.id, CreationState::LateConstructed)
            || self.resume_change_hooks(place);
        if ran_a_hook {
            return;
        }
        if self.registry.class(place.class).has_change_hooks() {
            self.move_on_to(place, DestroyStep::ReportChanges);
        } else {
            self.move_on_to(place, DestroyStep::WarnChildren { from: Serial::MIN });
        }
    }

    fn report_changes(&mut self, place: Place) {
        self.continue_with(place, DestroyStep::ReportChanges);
        if !self.run_next_change_hook(place.id) {
            self.move_on_to(place, DestroyStep::WarnChildren { from: Serial::MIN });
        }
    }

    fn warn_next_child(&mut self, place: Place, from: Serial) {
        let Some((serial, child)) = self.next_child_to_destroy(place, from) else {
            return self.continue_with(place, DestroyStep::LastHooks);
        };
        if self.entities[child.id].state() == CreationState::New {
            // No hook comes before `on_constructed`, so come back to this child.
            self.continue_with(place, DestroyStep::WarnChildren { from: serial });
            self.construct_towards(child.id, CreationState::Constructed);
        } else {
            self.continue_with(place, DestroyStep::WarnChildren { from: serial.next() });
            self.run_life_hook(child, LifeHook::BeforeParentDestroy, Some(place.id));
        }
    }

    fn run_next_last_hook(&mut self, place: Place) {
        self.continue_with(place, DestroyStep::LastHooks);
        if let Some(ticket) = self.oldest_owed_family_hook(place.id) {
            self.run_family_hook(place.id, ticket);
        } else if !self.run_next_change_hook(place.id) {
            self.move_on_to(place, DestroyStep::Announce { observer: 0 });
        }
    }

    fn announce_destroy(&mut self, place: Place, index: usize) {
        if let Some(observer) = self.registry.observers().dying.get(index).map(Arc::clone) {
            self.continue_with(place, DestroyStep::Announce { observer: index + 1 });
            let queued = self.tasks.queued_count();
            observer(&mut Ctx::new(WorldMut::new(self), place.id));
            // What it emits must reach the dying entity too, so it cannot wait its turn.
            self.tasks.expedite_since(queued);
        } else {
            self.continue_with(place, DestroyStep::OnDestroy);
            let entity = EntityRef::from_id(place.id);
            let event = Destroyed { entity, reason: self.reason_of(place) };
            if let Some(delivery) = self.prepare_delivery(Some(place.id), event) {
                self.tasks.push_next(Task::Deliver(delivery));
            }
        }
    }

    fn run_on_destroy(&mut self, place: Place) {
        self.continue_with(place, DestroyStep::Record);
        self.entities.set_state(place.id, CreationState::Destroyed);
        self.run_life_hook(place, LifeHook::Destroy, None);
    }

    fn record_destroyed(&mut self, place: Place) {
        self.record_destroy(place, self.reason_of(place));
        self.lifecycle.removals.add(place.id);
        self.continue_with(place, DestroyStep::DestroyChildren { from: Serial::MIN });
    }

    fn destroy_next_child(&mut self, place: Place, from: Serial) {
        let Some((serial, child)) = self.next_child_to_destroy(place, from) else { return };
        self.continue_with(place, DestroyStep::DestroyChildren { from: serial.next() });
        if !self.entities[child.id].is_doomed() {
            let reason = self.lifecycle.clearing.reason().unwrap_or(DestroyReason::ParentDestroyed);
            self.entities.doom(child, reason);
        }
        self.continue_with(child, DestroyStep::FinishConstruction);
    }

    fn tell_parent(&mut self, place: Place) {
        let Some(parent) = self.parent(place.id).and_then(|id| self.place(id)) else { return };
        let state = self.entities[parent.id].state();
        if state == CreationState::New {
            self.continue_with(place, DestroyStep::TellParent);
            self.construct_towards(parent.id, CreationState::Constructed);
        } else if let Some(ticket) = self.oldest_owed_family_hook(parent.id) {
            // It must hear of a child's coming before its going.
            self.continue_with(place, DestroyStep::TellParent);
            self.run_family_hook(parent.id, ticket);
        } else if !state.is_destroyed() {
            self.run_life_hook(parent, LifeHook::ChildRemoved, Some(place.id));
        }
    }

    /// The next child, from a serial on, that has yet to go with its parent. One that another
    /// world created is left for that world to destroy.
    fn next_child_to_destroy(&self, parent: Place, from: Serial) -> Option<(Serial, Place)> {
        self.children_from(parent.id, from).find(|(_, child)| {
            self.entities.issued_here(child.id) && !self.entities[child.id].state().is_destroyed()
        })
    }
}
