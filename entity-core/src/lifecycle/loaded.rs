//! Which entities came from a save.

use std::ops::Range;

use crate::state::Core;
use crate::storage::Serial;
use crate::{CreationState, EntityId};

/// The entities of the last load.
#[derive(Clone, Default)]
pub(crate) struct Loaded {
    /// Those that had had their `on_late_constructed` when they were saved.
    pub(crate) settled: Range<Serial>,
    /// The younger ones, for which that hook still has all its work to do.
    pub(crate) new: Range<Serial>,
}

impl Core {
    /// Whether a save holds what the entity's running hook would do for a new one.
    pub(crate) fn was_loaded(&self, id: EntityId) -> bool {
        let Some(place) = self.place(id) else { return false };
        let Loaded { settled, new } = &self.lifecycle.loaded;
        let serial = self.entities.serial(place.id);
        let is_early = self.entities[place.id].state() < CreationState::LateConstructed;
        settled.contains(&serial) || (new.contains(&serial) && is_early)
    }
}
