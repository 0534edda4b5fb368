//! Destroying entities, and the cascade to their children.

use std::sync::Arc;

use super::Task;
use crate::class::LifeHook;
use crate::state::Core;
use crate::storage::{Access, Flags, Place, Slot};
use crate::{AnyEntity, CreationState, Ctx, DestroyOutcome, DestroyReason, Destroyed};
use crate::{ClassId, EntityId, EntityRef};

/// The parts of one entity's destruction, in order. A number is the serial or index to go on from.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Stage {
    /// The start of a cascade, at the entity that `destroy` was called on.
    Root,
    /// `on_late_constructed`, and the rest of a round of change hooks that was under way.
    OwedHooks,
    /// A round of change hooks for what has changed since.
    OwedChanges,
    WarnChildren(u64),
    LastHooks,
    Observers(usize),
    OnDestroy,
    Record,
    Children(u64),
    /// The root's parent hears of it, while the root can still be read.
    TellParent,
    Sweep,
}

impl Core {
    /// A `destroy` from game code, which may be refused.
    #[inline(always)]
    pub(crate) fn request_destroy(&mut self, id: EntityId) -> Result<Place, DestroyOutcome> {
        let place = self.slots.alive(id).ok_or(DestroyOutcome::AlreadyGone)?;
        let slot = &self.slots[place.id];
        // A predicted spawn is the client's to destroy until it passes to another owner.
        if self.slots.owns(place.id) || (slot.has(Flags::CONFIRMED) && slot.has(Flags::PREDICTED)) {
            return Ok(place);
        }
        Err(self.refuse_destroy(place.class))
    }

    #[cold]
    fn refuse_destroy(&mut self, class: ClassId) -> DestroyOutcome {
        let class = self.class(class).info.name;
        let text = format_args!(
            "destroying a `{class}` on a client does nothing, because it is synced: destroy it \
             behind `is_server()`"
        );
        self.warn_once("destroy", class, text);
        DestroyOutcome::NotServer
    }

    /// Dooms a living entity and queues its cascade.
    #[inline]
    pub(crate) fn destroy(&mut self, place: Place, reason: DestroyReason) {
        self.doom(place, reason);
        self.tasks.queue.push_back(Task::Destroy(place.id, Stage::Root));
    }

    /// The same from outside any hook, where an entity that nothing hears of can go at once.
    #[inline(always)]
    pub(crate) fn destroy_now(&mut self, place: Place, reason: DestroyReason) {
        let class = self.class(place.class);
        let has_hooks = class.watch.is_some()
            || [LifeHook::LateConstructed, LifeHook::Destroy]
                .iter()
                .any(|&hook| class.hooks.get(hook).is_some());
        let unheard = self.slots[place.id].flags == 0
            && !has_hooks
            && self.tasks.is_idle()
            && self.tasks.observers.is_empty()
            && !self.events.anyone_hears_destroys();
        if !unheard {
            self.destroy(place, reason);
            return self.settle();
        }
        self.doom(place, reason);
        self.slots[place.id].state = CreationState::Destroyed;
        self.record_destroy(place, reason);
        if self.tasks.keep_dying {
            self.tasks.dying.push(place.id);
        } else {
            self.remove(place);
        }
    }

    /// Destroys every entity that `doomed` picks, roots first and oldest first.
    pub(crate) fn destroy_all(
        &mut self,
        reason: DestroyReason,
        doomed: fn(&Core, EntityId) -> bool,
    ) {
        struct Clearing<'a>(&'a mut Core);

        impl Drop for Clearing<'_> {
            fn drop(&mut self) {
                self.0.tasks.clearing = None;
            }
        }

        self.settle();
        let clearing = Clearing(self);
        let core = &mut *clearing.0;
        core.tasks.clearing = Some(reason);
        let mut ids = core.creation_order::<dyn AnyEntity>();
        ids.retain(|&id| doomed(core, id));
        ids.sort_by_key(|&id| core.slots[id].has(Flags::CHILD));
        for id in ids {
            if let Some(place) = core.slots.alive(id) {
                core.destroy_now(place, reason);
            }
        }
    }

    #[inline]
    fn doom(&mut self, place: Place, reason: DestroyReason) {
        self.slots[place.id].doom = Some(reason);
        let class = self.class_mut(place.class);
        class.ids[place.row as usize].doom();
        class.alive -= 1;
    }

    pub(super) fn run_destroy(&mut self, id: EntityId, stage: Stage) {
        if let Stage::Sweep = stage {
            return self.sweep();
        }
        let Some(place) = self.slots.place(id) else { return };
        let (id, slot) = (place.id, self.slots[place.id]);
        let reason = slot.doom.unwrap_or(DestroyReason::Destroyed);
        let then = |core: &mut Self, stage| core.tasks.stack.push(Task::Destroy(id, stage));
        match stage {
            // Another cascade has reached it first.
            Stage::Root if slot.state.is_destroyed() => {}
            Stage::Root => {
                then(self, Stage::Sweep);
                then(self, Stage::TellParent);
                then(self, Stage::OwedHooks);
            }
            Stage::OwedHooks => {
                then(self, stage);
                if !self.reach(id, CreationState::LateConstructed) && !self.resume_changes(place) {
                    self.tasks.stack.pop();
                    let watched = self.class(place.class).watch.is_some();
                    then(self, if watched { Stage::OwedChanges } else { Stage::WarnChildren(0) });
                }
            }
            Stage::OwedChanges => {
                then(self, stage);
                if !self.run_next_change_hook(id) {
                    self.tasks.stack.pop();
                    then(self, Stage::WarnChildren(0));
                }
            }
            Stage::WarnChildren(from) => match self.next_dependent(id, from) {
                Some((serial, child)) if self.slots[child.id].state == CreationState::New => {
                    then(self, Stage::WarnChildren(serial));
                    self.reach(child.id, CreationState::Constructed);
                }
                Some((serial, child)) => {
                    then(self, Stage::WarnChildren(serial + 1));
                    self.run_hook(child, LifeHook::BeforeParentDestroy, Some(id));
                }
                None => then(self, Stage::LastHooks),
            },
            Stage::LastHooks => {
                then(self, stage);
                if let Some(number) = self.first_notice(id) {
                    self.run_notice(id, number);
                } else if !self.run_next_change_hook(id) {
                    self.tasks.stack.pop();
                    then(self, Stage::Observers(0));
                }
            }
            Stage::Observers(index) => match self.tasks.observers.get(index).map(Arc::clone) {
                Some(observer) => {
                    then(self, Stage::Observers(index + 1));
                    let queued = self.tasks.queued();
                    observer(&mut Ctx::new(Access::whole(self), id));
                    // What it emits must reach the dying entity too, so it cannot wait its turn.
                    self.tasks.stack.extend(self.tasks.queue.drain(queued..).rev());
                }
                None => {
                    then(self, Stage::OnDestroy);
                    let event = Destroyed { entity: EntityRef::from_id(id), reason };
                    let delivery = self.prepare_delivery(Some(id), event);
                    self.tasks.stack.extend(delivery.map(Task::Deliver));
                }
            },
            Stage::OnDestroy => {
                then(self, Stage::Record);
                self.slots[id].state = CreationState::Destroyed;
                self.run_hook(place, LifeHook::Destroy, None);
            }
            Stage::Record => {
                self.record_destroy(place, reason);
                self.tasks.dying.push(id);
                then(self, Stage::Children(0));
            }
            Stage::Children(from) => {
                let Some((serial, child)) = self.next_dependent(id, from) else { return };
                then(self, Stage::Children(serial + 1));
                if self.slots[child.id].doom.is_none() {
                    self.doom(child, self.tasks.clearing.unwrap_or(DestroyReason::ParentDestroyed));
                }
                self.tasks.stack.push(Task::Destroy(child.id, Stage::OwedHooks));
            }
            Stage::TellParent => {
                let parent = self.parent(id).and_then(|parent| self.slots.place(parent));
                let Some(parent) = parent else { return };
                if self.slots[parent.id].state == CreationState::New {
                    then(self, stage);
                    self.reach(parent.id, CreationState::Constructed);
                } else if let Some(number) = self.first_notice(parent.id) {
                    // It must hear of a child's coming before its going.
                    then(self, stage);
                    self.run_notice(parent.id, number);
                } else if !self.slots[parent.id].state.is_destroyed() {
                    self.run_hook(parent, LifeHook::ChildRemoved, Some(id));
                }
            }
            Stage::Sweep => {}
        }
    }

    /// The next child, from a serial on, that this world destroys with its parent.
    fn next_dependent(&self, parent: EntityId, from: u64) -> Option<(u64, Place)> {
        self.children_from(parent, from).find_map(|(serial, child)| {
            let pending = self.slots.owns(child.id) && !self.slots[child.id].state.is_destroyed();
            pending.then_some((serial, child))
        })
    }

    fn first_notice(&self, id: EntityId) -> Option<u64> {
        let serial = self.slots[id].has(Flags::NOTICES).then(|| self.slots.serial(id))?;
        self.tasks.notices.range((serial, 0)..(serial + 1, 0)).next().map(|(key, _)| key.1)
    }

    /// Removes an entity that has had no hook yet.
    pub(crate) fn discard(&mut self, id: EntityId) {
        if let Some(place) = self.slots.alive(id) {
            self.doom(place, DestroyReason::Destroyed);
            self.remove(place);
        }
    }

    /// Leaves the [`sweep`](Self::sweep) to the next call that runs hooks.
    pub(crate) fn sweep_later(&mut self) {
        if let Some(&id) = self.tasks.dying.last() {
            self.tasks.queue.push_back(Task::Destroy(id, Stage::Sweep));
        }
    }

    /// Removes the entities whose `on_destroy` has run.
    pub(crate) fn sweep(&mut self) {
        if self.tasks.keep_dying {
            return;
        }
        while let Some(id) = self.tasks.dying.pop() {
            // An entity's `Drop` may panic, and the rest must still go.
            self.tasks.stack.push(Task::Destroy(id, Stage::Sweep));
            if let Some(place) = self.slots.place(id) {
                self.remove(place);
            }
            self.tasks.stack.pop();
        }
    }

    #[inline(always)]
    fn remove(&mut self, place: Place) {
        let id = place.id;
        if self.slots[id].flags != 0 {
            self.leave_side_tables(place);
        }
        self.slots[id].row = Slot::NO_ROW;
        if !self.slots.owns(id) {
            self.slots.release(id);
        } else if self.journal.is_none() {
            self.tasks.gone.push(id);
        }
        self.class_mut(place.class).column.drop_entity(place.row);
    }

    fn leave_side_tables(&mut self, place: Place) {
        let (id, slot, serial) = (place.id, self.slots[place.id], self.slots.serial(place.id));
        self.leave_family(place);
        self.store_tag(id, None);
        self.predicted.remove(&(place.class, serial));
        if slot.has(Flags::SUBSCRIBES) {
            self.events.forget_subscriber(serial);
        }
        if slot.has(Flags::SUBSCRIBED_TO) {
            self.tasks.queue.push_back(Task::Forget(serial));
        }
        while let Some(number) = self.first_notice(id) {
            self.tasks.notices.remove(&(serial, number));
        }
        if let Some(first) = self.first_ids.remove(&serial) {
            self.slots.release(first);
        }
    }
}
