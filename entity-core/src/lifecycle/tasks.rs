//! The queue of hooks that are owed.
//!
//! A task runs one hook at most, and first notes what comes after it. So a panic loses nothing and
//! repeats nothing, and no cascade grows the call stack.

use std::collections::VecDeque;
use std::sync::Arc;

use super::cascade::DestroyStep;
use super::family_hooks::FamilyHookTicket;
use crate::class::LifeHook;
use crate::events::Delivery;
use crate::state::Core;
use crate::storage::{Place, Serial, WorldMut};
use crate::{AnyEntity, CreationState, Ctx, EntityId};

/// An extension's code, run once with an entity's `Ctx`.
pub(super) type Callback = Box<dyn FnOnce(&mut Ctx<'_, dyn AnyEntity>) + Send>;

/// Work that waits until no hook is running.
pub(crate) enum Task {
    /// Runs the entity's `on_constructed`, unless it has run.
    Construct(EntityId),
    /// Runs a family hook of the entity, unless it has run.
    FamilyHook(EntityId, FamilyHookTicket),
    /// Runs the next of the hooks that an entity's class and its parts have for one occasion.
    LifeHook(EntityId, LifeHookCall),
    /// Takes one step of the entity's destruction.
    Destroy(EntityId, DestroyStep),
    /// Drops the entities whose `on_destroy` has run.
    RemoveDestroyed,
    /// Runs an event's next handler.
    Deliver(Delivery),
    /// Ends the subscriptions to a removed entity, once its last events are delivered.
    EndSubscriptionsTo(Serial),
    /// Runs an extension's code as if it were a hook of the entity.
    Call(EntityId, Callback),
}

/// One of the hooks that a class and its parts have for one occasion.
#[derive(Clone, Copy)]
pub(crate) struct LifeHookCall {
    hook: LifeHook,
    /// Which of them, in the order that they run.
    index: usize,
    other: Option<EntityId>,
}

/// The tasks that wait. One that takes several steps finishes before the next in line begins.
#[derive(Default)]
pub(crate) struct TaskQueue {
    /// The tasks that have not begun, oldest first.
    queue: VecDeque<Task>,
    /// The remaining steps of the task that is under way, with the next one last.
    continuations: Vec<Task>,
}

impl TaskQueue {
    /// Adds a task that runs after all the others.
    #[inline]
    pub(crate) fn push_back(&mut self, task: Task) {
        self.queue.push_back(task);
    }

    /// Adds a task that runs before all the others.
    #[inline]
    pub(crate) fn push_next(&mut self, task: Task) {
        self.continuations.push(task);
    }

    /// Takes back the last [`push_next`](Self::push_next).
    #[inline]
    pub(super) fn cancel_next(&mut self) {
        self.continuations.pop();
    }

    /// How many tasks have not begun.
    #[inline]
    pub(crate) fn queued_count(&self) -> usize {
        self.queue.len()
    }

    /// Makes the tasks that came since [`queued_count`](Self::queued_count) was `count` run before
    /// all the others, in their order.
    pub(super) fn expedite_since(&mut self, count: usize) {
        self.continuations.extend(self.queue.drain(count..).rev());
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.queue.is_empty() && self.continuations.is_empty()
    }

    #[inline]
    fn pop(&mut self) -> Option<Task> {
        self.continuations.pop().or_else(|| self.queue.pop_front())
    }
}

impl Core {
    /// Runs every task, and those that they cause. No hook may be running.
    #[inline]
    pub(crate) fn settle(&mut self) {
        if !self.tasks.is_empty() {
            self.run_tasks();
        }
    }

    fn run_tasks(&mut self) {
        #[cfg(feature = "tracing")]
        let _outside = crate::spans::leave_hook();
        while let Some(task) = self.tasks.pop() {
            // Only an event's handlers can be running for the second time; other hooks run once.
            let replayed = matches!(&task, Task::Deliver(delivery) if delivery.is_replayed());
            self.clock.set_replaying(replayed);
            match task {
                Task::Construct(id) => {
                    self.construct_towards(id, CreationState::Constructed);
                }
                Task::FamilyHook(id, ticket) => self.run_family_hook(id, ticket),
                Task::LifeHook(id, call) => {
                    if let Some(place) = self.place(id) {
                        self.call_life_hook(place, call);
                    }
                }
                Task::Destroy(id, step) => self.run_destroy_step(id, step),
                Task::RemoveDestroyed => self.remove_destroyed(),
                Task::Deliver(delivery) => self.deliver(delivery),
                Task::EndSubscriptionsTo(source) => self.events.end_subscriptions_to(source),
                Task::Call(id, call) => call(&mut Ctx::new(WorldMut::new(self), id)),
            }
        }
        self.clock.set_replaying(false);
    }

    /// Runs a hook now, if the entity's class has it. Where parts have it too, the first runs now
    /// and the rest are the next tasks. `other` is a family hook's second entity.
    #[inline]
    pub(super) fn run_life_hook(&mut self, place: Place, hook: LifeHook, other: Option<EntityId>) {
        if self.registry.class(place.class).has_hook(hook) {
            self.call_life_hook(place, LifeHookCall { hook, index: 0, other });
        }
    }

    fn call_life_hook(&mut self, place: Place, call: LifeHookCall) {
        let hooks = self.registry.class(place.class).life_hooks(call.hook);
        let next = LifeHookCall { index: call.index + 1, ..call };
        if next.index < hooks.len() {
            self.tasks.push_next(Task::LifeHook(place.id, next));
        }
        Arc::clone(&hooks[call.index])(self, place, call.other);
    }
}
