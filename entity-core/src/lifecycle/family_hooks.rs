//! The family hooks that entities are owed.
//!
//! They wait here, and the task queue holds only a ticket for each. So an entity that is destroyed
//! before its turn comes can find its own, and run them ahead of its `on_destroy`.

use slotmap::{DefaultKey, SlotMap};

use super::Task;
use crate::EntityId;
use crate::class::LifeHook;
use crate::grouped::Grouped;
use crate::state::Core;
use crate::storage::{Flag, Serial};

/// Whether a change of parent runs the family hooks of those involved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FamilyHooks {
    Run,
    Skip,
}

impl FamilyHooks {
    pub(crate) fn run_if(run: bool) -> Self {
        if run { Self::Run } else { Self::Skip }
    }
}

/// Names one owed call of a family hook. Earlier calls have lower tickets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FamilyHookTicket(u64);

/// A family hook, with the parent or child that it is about.
#[derive(Clone)]
struct FamilyHookCall {
    hook: LifeHook,
    other: Option<EntityId>,
}

/// The calls that have not run, by the entity that is owed them.
#[derive(Clone, Default)]
pub(super) struct OwedFamilyHooks {
    calls: SlotMap<DefaultKey, FamilyHookCall>,
    /// By entity and ticket.
    keys: Grouped<Serial, u64, DefaultKey>,
    next_ticket: FamilyHookTicket,
}

impl OwedFamilyHooks {
    fn add(&mut self, entity: Serial, call: FamilyHookCall) -> FamilyHookTicket {
        let ticket = self.next_ticket;
        self.next_ticket.0 += 1;
        self.keys.insert(entity, ticket.0, self.calls.insert(call));
        ticket
    }

    fn oldest(&self, entity: Serial) -> Option<FamilyHookTicket> {
        self.keys.first_from(entity, 0).map(|(ticket, _)| FamilyHookTicket(ticket))
    }

    fn take(&mut self, entity: Serial, ticket: FamilyHookTicket) -> Option<FamilyHookCall> {
        self.calls.remove(self.keys.remove(entity, ticket.0)?)
    }
}

impl Core {
    /// Queues a family hook, if the entity's class has it.
    pub(crate) fn queue_family_hook(
        &mut self,
        id: EntityId,
        hook: LifeHook,
        other: Option<EntityId>,
    ) {
        let Some(place) = self.place(id) else { return };
        if self.registry.class(place.class).has_hook(hook) {
            self.entities.set_flag(place.id, Flag::OwedFamilyHook);
            let serial = self.entities.serial(place.id);
            let ticket = self.lifecycle.family_hooks.add(serial, FamilyHookCall { hook, other });
            self.tasks.push_back(Task::FamilyHook(id, ticket));
        }
    }

    /// Runs an owed hook, unless it has run or the entity has had its `on_destroy`.
    pub(super) fn run_family_hook(&mut self, id: EntityId, ticket: FamilyHookTicket) {
        let Some(place) = self.place(id) else { return };
        let serial = self.entities.serial(place.id);
        let Some(call) = self.lifecycle.family_hooks.take(serial, ticket) else { return };
        if !self.entities[place.id].state().is_destroyed() {
            self.run_life_hook(place, call.hook, call.other);
        }
    }

    pub(super) fn oldest_owed_family_hook(&self, id: EntityId) -> Option<FamilyHookTicket> {
        if !self.entities[id].has(Flag::OwedFamilyHook) {
            return None;
        }
        self.lifecycle.family_hooks.oldest(self.entities.serial(id))
    }

    pub(super) fn cancel_family_hooks(&mut self, id: EntityId) {
        while let Some(ticket) = self.oldest_owed_family_hook(id) {
            self.lifecycle.family_hooks.take(self.entities.serial(id), ticket);
        }
    }
}
