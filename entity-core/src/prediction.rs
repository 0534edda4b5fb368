//! What only a client that steps entities ahead of its server needs.
//!
//! A *predicted* entity is one whose step hooks this client runs. A *predicted spawn* is an entity
//! of a synced class that the client made itself, under a *first id* of its own. Once the server
//! *confirms* it, it has the server's id, and the first id is forwarded to that for as long as the
//! entity lasts.

use crate::grouped::Grouped;
use crate::state::Core;
use crate::storage::{DirtyReader, Flag, Place, Serial};
use crate::timer::PredictedRuns;
use crate::{ClassId, EntityId, Side};

/// The predicted entities, and the two ids of each confirmed spawn.
#[derive(Clone, Debug, Default)]
pub(crate) struct Prediction {
    /// In the order that they are stepped. An id here may be a first id.
    predicted: Grouped<ClassId, Serial, EntityId>,
    /// The first id of each confirmed spawn.
    first_ids: Grouped<(), Serial, EntityId>,
    /// The server's id of each confirmed spawn, by its first id.
    server_ids: Grouped<(), EntityId, EntityId>,
    /// The newest of the server's ticks that has been applied, where the other entities are.
    applied_tick: u64,
    pub(crate) timer_runs: PredictedRuns,
    /// During a rehearsal, the entities that it has been kept from destroying, with the ticks.
    pub(crate) spared: Option<Vec<(u64, EntityId)>>,
}

impl Prediction {
    /// Whether a replay is under way that must leave no trace but in fields.
    #[inline]
    pub(crate) fn is_rehearsing(&self) -> bool {
        self.spared.is_some()
    }

    pub(crate) fn applied_tick(&self) -> u64 {
        self.applied_tick
    }

    pub(crate) fn note_applied(&mut self, tick: u64) {
        self.applied_tick = self.applied_tick.max(tick);
    }

    /// Forgets what it holds by a server's ticks.
    pub(crate) fn forget_ticks(&mut self) {
        self.applied_tick = 0;
        self.timer_runs = PredictedRuns::default();
    }

    /// The id that a first id is forwarded to.
    #[inline]
    pub(crate) fn server_id_of(&self, id: EntityId) -> Option<EntityId> {
        if id.made_by_client() { self.look_up_server_id(id) } else { None }
    }

    /// Out of line, since [`server_id_of`](Self::server_id_of) is part of every lookup.
    #[cold]
    #[inline(never)]
    fn look_up_server_id(&self, first_id: EntityId) -> Option<EntityId> {
        self.server_ids.get((), first_id)
    }

    /// The oldest predicted entity of a class whose serial is at least `from`.
    pub(crate) fn next_of_class(&self, class: ClassId, from: Serial) -> Option<(Serial, EntityId)> {
        self.predicted.first_from(class, from)
    }

    /// Every predicted entity, doomed ones too.
    pub(crate) fn ids(&self) -> impl Iterator<Item = EntityId> {
        self.predicted.values()
    }
}

impl Core {
    /// Whether this side steps every entity of the class, and not only the predicted ones.
    pub(crate) fn steps_whole_class(&self, class: ClassId) -> bool {
        let info = self.class_info(class);
        self.side() == Side::Server || info.local || info.update_on_client
    }

    /// Whether this client steps the entity ahead of the server.
    #[inline]
    pub(crate) fn is_predicted(&self, place: Place) -> bool {
        self.entities[place.id].has(Flag::Predicted)
    }

    /// Whether the timers in the entity's predicted fields count down by this client's own ticks.
    /// A predicted spawn's do so before it is marked as predicted.
    #[inline]
    pub(crate) fn predicts_timers_of(&self, place: Place) -> bool {
        self.registry.class(place.class).syncs_timers()
            && (place.id.made_by_client() || self.is_predicted(place))
    }

    /// Whether the entity began as this client's predicted spawn, and is still predicted here.
    #[inline]
    pub(crate) fn is_own_confirmed_spawn(&self, place: Place) -> bool {
        self.entities[place.id].has(Flag::Confirmed) && self.is_predicted(place)
    }

    pub(crate) fn set_predicted(&mut self, id: EntityId, predicted: bool) {
        let Some(place) = self.living_place(id) else { return };
        let serial = self.entities.serial(place.id);
        // Its fields are about to be of another tick.
        self.entities.table_mut(place.class).mark_dirty_for(DirtyReader::ChangeHooks, place.cell);
        if predicted {
            self.entities.set_flag(place.id, Flag::Predicted);
            self.prediction.predicted.insert(place.class, serial, place.id);
        } else {
            self.entities.clear_flag(place.id, Flag::Predicted);
            self.prediction.predicted.remove(place.class, serial);
        }
    }

    /// Gives a predicted spawn the server's id. False if it is not alive or is confirmed already,
    /// or if that id is taken or out of range.
    pub(crate) fn confirm_spawn(&mut self, first_id: EntityId, server_id: EntityId) -> bool {
        // Even if its timer has destroyed it, since a correction may bring it back under that id.
        self.prediction.timer_runs.rename(first_id, server_id);
        let Some(place) = self.living_place(first_id) else { return false };
        if !place.id.made_by_client() || !self.entities.admit_id(server_id) {
            return false;
        }
        self.entities.change_id(place, server_id);
        self.entities.set_flag(server_id, Flag::Confirmed);
        self.prediction.first_ids.insert((), self.entities.serial(server_id), first_id);
        self.prediction.server_ids.insert((), first_id, server_id);
        true
    }

    /// Forgets an entity that is being removed, and frees its first id if it had one.
    pub(crate) fn leave_prediction(&mut self, place: Place) {
        let serial = self.entities.serial(place.id);
        self.prediction.predicted.remove(place.class, serial);
        if let Some(first_id) = self.prediction.first_ids.remove((), serial) {
            self.prediction.server_ids.remove((), first_id);
            self.entities.free_id(first_id);
        }
    }
}
