//! What game code may not do on a client, because it is the server's to decide.
//!
//! The `request_*` methods are what [`Scope`](crate::Scope) calls. Each checks the side, and then
//! hands over to code that does not have to. In a world with no network every check passes.

use crate::lifecycle::FamilyHooks;
use crate::state::Core;
use crate::storage::Place;
use crate::{ClassId, DestroyOutcome, Entity, EntityId, ParentError, Side, SpawnError};
use crate::{SpawnOptions, Tag};

impl Core {
    /// A `spawn` from game code. A client may spawn only local classes, and none in a replay.
    #[inline]
    pub(crate) fn request_spawn<T: Entity>(
        &mut self,
        options: Option<SpawnOptions>,
        init: impl FnOnce(&mut T),
    ) -> Result<EntityId, SpawnError> {
        let class = self.class_to_spawn::<T>()?;
        if self.side() == Side::Client && !self.class_info(class).local {
            return Err(self.refuse_spawn(class));
        }
        if self.clock.is_replaying() {
            return Err(SpawnError::Replaying { class: self.class_info(class).name });
        }
        self.spawn(class, options, init)
    }

    #[cold]
    fn refuse_spawn(&mut self, class: ClassId) -> SpawnError {
        let class = self.class_info(class).name;
        let error = SpawnError::NotServer { class };
        self.warnings.warn_once("spawn", class, &error);
        error
    }

    /// The living entity, if game code may destroy it. A predicted spawn is the client's to
    /// destroy until it passes to another owner.
    #[inline(always)]
    pub(crate) fn permit_destroy(&self, id: EntityId) -> Result<Place, DestroyOutcome> {
        let place = self.living_place(id).ok_or(DestroyOutcome::AlreadyGone)?;
        if self.may_destroy(place) && !self.prediction.is_rehearsing() {
            return Ok(place);
        }
        Err(DestroyOutcome::NotServer)
    }

    #[inline(always)]
    fn may_destroy(&self, place: Place) -> bool {
        self.entities.issued_here(place.id) || self.is_own_confirmed_spawn(place)
    }

    /// Warns of a `destroy` that was not permitted, and that the hook of `caller` made, if any. A
    /// rehearsal only notes it.
    #[cold]
    pub(crate) fn warn_of_refused_destroy(&mut self, id: EntityId, caller: Option<EntityId>) {
        let Some(place) = self.living_place(id) else { return };
        let is_spared = self.may_destroy(place);
        if let Some(spared) = &mut self.prediction.spared {
            if is_spared {
                spared.push((self.clock.tick(), place.id));
            }
            return;
        }
        // A shot rightly destroys itself with no guard, and cannot tell when it has come from the
        // server, as after a late input or a rejoin. The server runs the same hook.
        let caller = caller.and_then(|caller| self.living_place(caller));
        if self.is_predicted(place) && caller.is_some_and(|caller| self.is_predicted(caller)) {
            return;
        }
        let class = self.class_info(place.class).name;
        let text = format_args!(
            "destroying a `{class}` on a client does nothing, because it is synced: destroy it \
             behind `is_server()`"
        );
        self.warnings.warn_once("destroy", class, text);
    }

    /// A `set_parent` or `clear_parent` from game code.
    pub(crate) fn request_parent(
        &mut self,
        child: EntityId,
        parent: Option<EntityId>,
    ) -> Result<(), ParentError> {
        let place = self.living_place(child).ok_or(ParentError::DeadChild)?;
        if !self.entities.issued_here(place.id) {
            let class = self.class_info(place.class).name;
            let error = ParentError::NotServer { child: class };
            self.warnings.warn_once("set_parent", class, &error);
            return Err(error);
        }
        self.set_parent(place, parent, FamilyHooks::Run)
    }

    /// A `set_tag` or `clear_tag` from game code.
    pub(crate) fn request_tag(&mut self, id: EntityId, tag: Option<Tag>) {
        let Some(place) = self.living_place(id) else { return };
        if !self.entities.issued_here(place.id) {
            let class = self.class_info(place.class).name;
            let text = format_args!(
                "changing the tag of a `{class}` on a client does nothing, because it is synced: do \
                 it behind `is_server()`"
            );
            self.warnings.warn_once("set_tag", class, text);
            return;
        }
        self.set_tag(place.id, tag);
    }
}
