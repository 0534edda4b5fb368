//! The calls of `spawn_predicted`, for the replay check to compare.

use entity_core::extend::{self, Records};
use entity_core::{Entity, EntityId, EntityRef, Scope};

use super::Predictions;
use super::entity::SpawnName;
use crate::shared::Shared;

/// One call, from the first run of its tick or from a rehearsal.
#[derive(Debug)]
pub(crate) struct SpawnCall {
    pub(crate) spawner: EntityId,
    pub(crate) class: usize,
    /// The synced fields after the caller's `init`.
    pub(crate) initial: Records,
    /// `None` in a rehearsal.
    pub(crate) made: Option<EntityId>,
}

impl Predictions {
    /// Sets whether calls are noted. While they are, a replay is a rehearsal, and spawns nothing.
    pub(crate) fn note_spawn_calls(&mut self, are_noted: bool) {
        self.spawn_calls = are_noted.then(Vec::new);
    }

    pub(crate) fn take_spawn_calls(&mut self) -> Vec<SpawnCall> {
        self.spawn_calls.as_mut().map(std::mem::take).unwrap_or_default()
    }

    pub(super) fn note_spawn_call(&mut self, call: impl FnOnce() -> SpawnCall) {
        if let Some(calls) = &mut self.spawn_calls {
            calls.push(call());
        }
    }
}

/// Notes what a rehearsal would spawn, and gives what the first run did, if that is unconfirmed.
pub(super) fn rehearse_spawn<U: Entity>(
    scope: &impl Scope,
    predictions: &Shared<Predictions>,
    class: usize,
    name: SpawnName,
    init: impl FnOnce(&mut U),
) -> EntityRef<U> {
    if !predictions.borrow().contains(name.key.spawner) {
        return EntityRef::dangling();
    }
    let first_id = predictions.borrow().first_id(class, name);
    let reference = first_id.map_or_else(EntityRef::dangling, EntityRef::from_id);
    if let Some(mut entity) = extend::construct::<U>(scope, reference.id()) {
        init(&mut entity);
        let mut predictions = predictions.borrow();
        let shape = predictions.catalog[class].info.schema.root().shape();
        let initial = extend::values_of(&entity, shape);
        predictions.note_spawn_call(|| SpawnCall {
            spawner: name.key.spawner,
            class,
            initial,
            made: None,
        });
    }
    reference
}
