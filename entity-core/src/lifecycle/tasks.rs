//! The queue of hooks that are owed.
//!
//! A task runs one hook at most, and first notes what comes after it. So a panic loses nothing and
//! repeats nothing, and no cascade grows the call stack.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use super::destroy::Stage;
use crate::class::LifeHook;
use crate::events::Delivery;
use crate::state::Core;
use crate::storage::{Access, Flags, Place};
use crate::{AnyEntity, CreationState, Ctx, EntityId};

pub(crate) type DyingObserver = Arc<dyn Fn(&mut Ctx<'_, dyn AnyEntity>) + Send + Sync>;

/// An extension's code, run once with an entity's `Ctx`.
pub(super) type Callback = Box<dyn FnOnce(&mut Ctx<'_, dyn AnyEntity>) + Send>;

pub(crate) enum Task {
    Construct(EntityId),
    /// Runs the family hook that waits in `notices` under this number, unless it has run.
    Notify(EntityId, u64),
    Destroy(EntityId, Stage),
    Deliver(Delivery),
    /// Ends the subscriptions to the entity with this serial, once its last events are delivered.
    Forget(u64),
    Call(EntityId, Callback),
}

/// A family hook with its other entity.
pub(crate) type Notice = (LifeHook, Option<EntityId>);

#[derive(Default)]
pub(crate) struct Tasks {
    pub(crate) queue: VecDeque<Task>,
    /// The rest of the queue item that is under way, the next task last.
    pub(crate) stack: Vec<Task>,
    /// By serial and number, so that a dying entity finds those that it is owed.
    pub(super) notices: BTreeMap<(u64, u64), Notice>,
    /// The batch that waits for `on_late_constructed`.
    pub(super) late: VecDeque<EntityId>,
    /// The entities whose change hooks are due.
    pub(crate) changed: VecDeque<EntityId>,
    /// The entities that stay readable until the cascade ends.
    pub(super) dying: Vec<EntityId>,
    /// Whether a client is applying a tick's events, until whose end the dying stay readable.
    pub(crate) keep_dying: bool,
    /// The ids to free when the tick ends.
    pub(super) gone: Vec<EntityId>,
    pub(crate) observers: Vec<DyingObserver>,
    /// Set while the whole world is emptied.
    pub(super) clearing: Option<crate::DestroyReason>,
    /// Serials and notice numbers given out so far.
    pub(super) counter: u64,
}

impl Tasks {
    #[inline]
    pub(crate) fn queued(&self) -> usize {
        self.queue.len()
    }

    #[inline]
    pub(super) fn is_idle(&self) -> bool {
        self.queue.is_empty() && self.stack.is_empty()
    }

    #[inline]
    pub(crate) fn next_number(&mut self) -> u64 {
        self.counter += 1;
        self.counter
    }
}

impl Core {
    /// Runs every hook that is owed.
    #[inline]
    pub(crate) fn settle(&mut self) {
        if !self.tasks.is_idle() {
            self.run_tasks();
        }
    }

    fn run_tasks(&mut self) {
        while let Some(task) = self.tasks.stack.pop().or_else(|| self.tasks.queue.pop_front()) {
            // A life hook runs once, so it is never a repeat, even in a replay.
            self.clock.repeating = matches!(&task, Task::Deliver(delivery) if delivery.repeated);
            match task {
                Task::Construct(id) => {
                    self.reach(id, CreationState::Constructed);
                }
                Task::Notify(id, number) => self.run_notice(id, number),
                Task::Destroy(id, stage) => self.run_destroy(id, stage),
                Task::Deliver(delivery) => self.deliver(delivery),
                Task::Forget(serial) => self.events.forget_source(serial),
                Task::Call(id, call) => call(&mut Ctx::new(Access::whole(self), id)),
            }
        }
        self.clock.repeating = false;
    }

    #[inline]
    pub(super) fn run_hook(&mut self, place: Place, hook: LifeHook, other: Option<EntityId>) {
        if let Some(hook) = self.class(place.class).hooks.get(hook) {
            Arc::clone(hook)(self, place, other);
        }
    }

    /// Takes an entity one state closer to `goal` and runs that state's hook. False if it is there.
    #[inline]
    pub(super) fn reach(&mut self, id: EntityId, goal: CreationState) -> bool {
        let Some(place) = self.slots.place(id) else { return false };
        let slot = &mut self.slots[place.id];
        if slot.state >= goal {
            return false;
        }
        let hook;
        (slot.state, hook) = match slot.state {
            CreationState::New => (CreationState::Constructed, LifeHook::Constructed),
            _ => (CreationState::LateConstructed, LifeHook::LateConstructed),
        };
        self.record_construction(place.id);
        self.run_hook(place, hook, None);
        true
    }

    /// Queues a family hook, if the entity's class has it.
    pub(crate) fn notify(&mut self, id: EntityId, (hook, other): Notice) {
        let Some(place) = self.slots.place(id) else { return };
        if self.class(place.class).hooks.get(hook).is_some() {
            let number = self.tasks.next_number();
            self.slots[place.id].flags |= Flags::NOTICES;
            self.tasks.notices.insert((self.slots.serial(place.id), number), (hook, other));
            self.tasks.queue.push_back(Task::Notify(id, number));
        }
    }

    pub(super) fn run_notice(&mut self, id: EntityId, number: u64) {
        let Some(place) = self.slots.place(id) else { return };
        let notice = self.tasks.notices.remove(&(self.slots.serial(place.id), number));
        if let Some((hook, other)) = notice.filter(|_| !self.slots[place.id].state.is_destroyed()) {
            self.run_hook(place, hook, other);
        }
    }

    /// Ends the batch: `on_late_constructed` for all of it, then the change hooks that are due.
    pub(crate) fn flush(&mut self) {
        self.settle();
        loop {
            if let Some(id) = self.tasks.late.pop_front() {
                let Some(place) = self.slots.place(id) else { continue };
                if self.class(place.class).watch.is_some() {
                    self.tasks.changed.push_back(id);
                }
                self.reach(id, CreationState::LateConstructed);
            } else if let Some(&id) = self.tasks.changed.front() {
                if !self.run_next_change_hook(id) {
                    self.tasks.changed.pop_front();
                }
            } else {
                return;
            }
            self.settle();
        }
    }

    /// Ends the batch and reports what the tick changed.
    pub(crate) fn finish_batch(&mut self) {
        self.flush();
        self.queue_changed();
        self.flush();
    }

    pub(crate) fn free_gone_ids(&mut self) {
        self.tasks.gone.drain(..).for_each(|id| self.slots.release(id));
    }
}
