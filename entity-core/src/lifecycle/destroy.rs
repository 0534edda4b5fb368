//! The ways that an entity's destruction begins.

use super::Task;
use super::cascade::DestroyStep;
use crate::class::LifeHook;
use crate::state::Core;
use crate::storage::{Flag, Place};
use crate::{AnyEntity, CreationState, DestroyReason, EntityId};

/// Whether the whole world is being emptied, during which nothing can be spawned.
#[derive(Clone, Default)]
pub(super) struct Clearing(Option<DestroyReason>);

impl Clearing {
    /// Why the world is being emptied, if it is.
    #[inline]
    pub(super) fn reason(&self) -> Option<DestroyReason> {
        self.0
    }
}

impl Core {
    /// Dooms a living entity and queues its cascade.
    #[inline]
    pub(crate) fn queue_destroy(&mut self, place: Place, reason: DestroyReason) {
        self.entities.doom(place, reason);
        self.tasks.push_back(Task::Destroy(place.id, DestroyStep::BeginCascade));
    }

    /// Destroys a living entity, and runs all that follows. No hook may be running.
    #[inline(always)]
    pub(crate) fn destroy_now(&mut self, place: Place, reason: DestroyReason) {
        if self.can_skip_cascade(place) {
            self.entities.doom(place, reason);
            self.entities.set_state(place.id, CreationState::Destroyed);
            self.record_destroy(place, reason);
            self.remove_unless_deferred(place);
        } else {
            self.queue_destroy(place, reason);
            self.settle();
        }
    }

    /// Whether no hook, handler or relative would notice the entity's destruction.
    #[inline(always)]
    fn can_skip_cascade(&self, place: Place) -> bool {
        let class = self.registry.class(place.class);
        !self.entities[place.id].is_in_side_tables()
            && !class.has_change_hooks()
            && !class.has_hook(LifeHook::LateConstructed)
            && !class.has_hook(LifeHook::Destroy)
            && self.tasks.is_empty()
            && self.registry.observers().dying.is_empty()
            && !self.events.anyone_hears_every_destroy()
    }

    /// Destroys every entity that `selected` picks, roots first and oldest first.
    pub(crate) fn destroy_all(
        &mut self,
        reason: DestroyReason,
        selected: fn(&Core, EntityId) -> bool,
    ) {
        self.settle();
        self.lifecycle.clearing = Clearing(Some(reason));
        let mut core = scopeguard::guard(self, |core| core.lifecycle.clearing = Clearing(None));
        let mut ids = core.creation_order::<dyn AnyEntity>();
        ids.retain(|&id| selected(&core, id));
        let (children, roots): (Vec<_>, Vec<_>) =
            ids.into_iter().partition(|&id| core.entities[id].has(Flag::Child));
        for id in roots.into_iter().chain(children) {
            if let Some(place) = core.living_place(id) {
                core.destroy_now(place, reason);
            }
        }
    }

    /// Sets why the world is being emptied, or that it no longer is.
    pub(crate) fn set_clearing(&mut self, reason: Option<DestroyReason>) {
        self.lifecycle.clearing = Clearing(reason);
    }

    /// Removes an entity that has had no hook yet, as if it had never been spawned.
    pub(crate) fn discard(&mut self, id: EntityId) {
        if let Some(place) = self.living_place(id) {
            self.entities.doom(place, DestroyReason::Destroyed);
            self.remove(place);
        }
    }
}
