//! Finds a predicted spawn by its name, until the server has had its word on it.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use entity_core::EntityId;

use super::entity::SpawnName;

/// A spawn's name and class. Those of one spawner sort together, by tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    spawner: EntityId,
    tick: u64,
    number: u32,
    class: usize,
}

impl Key {
    fn new(class: usize, SpawnName { tick, key }: SpawnName) -> Self {
        Self { spawner: key.spawner, tick, number: key.number, class }
    }
}

/// The first id of each spawn that is neither confirmed nor withdrawn.
#[derive(Debug, Default)]
pub(super) struct Unconfirmed(BTreeMap<Key, EntityId>);

impl Unconfirmed {
    pub(super) fn get(&self, class: usize, name: SpawnName) -> Option<EntityId> {
        self.0.get(&Key::new(class, name)).copied()
    }

    pub(super) fn insert(&mut self, class: usize, name: SpawnName, id: EntityId) {
        self.0.insert(Key::new(class, name), id);
    }

    pub(super) fn remove(&mut self, class: usize, name: SpawnName) -> Option<EntityId> {
        self.0.remove(&Key::new(class, name))
    }

    /// The spawns that an entity made in some ticks.
    pub(super) fn made_by(
        &self,
        spawner: EntityId,
        ticks: RangeInclusive<u64>,
    ) -> impl Iterator<Item = EntityId> {
        let first = Key { spawner, tick: *ticks.start(), number: 0, class: 0 };
        let last = Key { spawner, tick: *ticks.end(), number: u32::MAX, class: usize::MAX };
        self.0.range(first..=last).map(|(_, &id)| id)
    }
}
