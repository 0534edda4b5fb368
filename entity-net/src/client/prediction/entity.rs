//! One predicted entity, and what was predicted for it.

use std::collections::VecDeque;
use std::ops::RangeBounds;

use entity_core::extend::{self, Records, RollbackFields};
use entity_core::{EntityId, Scope, Tag};

use crate::catalog::NetClass;
use crate::client::replicas::{ALL_FIELDS, Replica};
use crate::session::MOST_SAMPLES;
use crate::wire::SpawnKey;

/// An entity at the end of one of the client's own ticks.
#[derive(Debug, Default)]
pub(super) struct SavedTick {
    pub(super) tick: u64,
    /// Its synced fields, as one row.
    pub(super) values: Records,
    pub(super) rollback_fields: RollbackFields,
}

/// Names a predicted spawn in the same way on both sides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SpawnName {
    pub(crate) tick: u64,
    pub(crate) key: SpawnKey,
}

/// How a predicted spawn began, until the server confirms it.
#[derive(Debug)]
pub(super) struct Birth {
    pub(super) name: SpawnName,
    /// Its synced fields after its constructor.
    pub(super) defaults: Records,
    /// The same after the caller's `init`.
    pub(super) initial: Records,
}

/// What the client does with a predicted entity at the moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Activity {
    /// It shows the server's values until the next checkpoint.
    Waiting,
    Stepping,
    /// A replay has gone back to before its spawn.
    Unborn,
    /// The replay has spawned it again, and steps it from the next tick on.
    Reborn,
    /// The client destroyed it in this tick.
    Destroyed(u64),
    /// The client destroyed it and then lost it to another owner, so it has to show it again.
    Forfeited,
}

/// What it takes to construct an entity again, which the client destroyed and the server did not.
#[derive(Clone, Debug)]
pub(crate) struct Revival {
    pub(in crate::client) replica: Replica,
    pub(crate) tag: Option<Tag>,
}

/// An entity that this client steps ahead of the server.
#[derive(Debug)]
pub(super) struct PredictedEntity {
    pub(super) class: usize,
    pub(super) activity: Activity,
    /// Oldest first.
    pub(super) history: VecDeque<SavedTick>,
    /// What has left the history, for its memory.
    spares: Vec<SavedTick>,
    /// For a spawn that the server has not confirmed.
    pub(super) birth: Option<Birth>,
    /// For an entity that the server has.
    pub(super) revival: Option<Revival>,
}

impl PredictedEntity {
    /// One of the server's entities, which this client has just been given.
    pub(super) fn granted(revival: Revival) -> Self {
        Self {
            class: revival.replica.class(),
            activity: Activity::Waiting,
            history: VecDeque::new(),
            spares: Vec::new(),
            birth: None,
            revival: Some(revival),
        }
    }

    /// One that this client has just spawned.
    pub(super) fn spawned(class: usize, birth: Birth) -> Self {
        Self {
            class,
            activity: Activity::Stepping,
            history: VecDeque::new(),
            spares: Vec::new(),
            birth: Some(birth),
            revival: None,
        }
    }

    pub(super) fn is_running(&self) -> bool {
        matches!(self.activity, Activity::Stepping | Activity::Reborn)
    }

    /// Adds the entity's present state to its history, as that of `tick`.
    pub(super) fn save(
        &mut self,
        scope: &mut impl Scope,
        id: EntityId,
        class: &NetClass,
        tick: u64,
    ) {
        let mut saved = SavedTick { tick, ..self.spares.pop().unwrap_or_default() };
        // Starting from the last row shares the lists that have not changed.
        match self.history.back() {
            Some(last) => saved.values.assign(&last.values),
            None => saved.values.reset(class.info.schema.root().shape(), 1),
        }
        extend::capture(scope, id, saved.values.row_mut(0), ALL_FIELDS);
        extend::save_rollback_again(scope, id, &mut saved.rollback_fields);
        self.history.pop_back_if(|saved| saved.tick == tick);
        self.history.push_back(saved);
        self.forget(..self.history.len().saturating_sub(MOST_SAMPLES));
    }

    /// Drops what was saved at these places of the history.
    pub(super) fn forget(&mut self, places: impl RangeBounds<usize>) {
        for mut saved in self.history.drain(places) {
            saved.values.resize(0);
            self.spares.push(saved);
        }
    }

    /// Takes a spawn back to the end of its first tick, unless that tick is still running.
    pub(super) fn rebirth(&mut self, scope: &mut impl Scope, id: EntityId) {
        self.activity = Activity::Reborn;
        if let Some(first) = self.history.pop_front() {
            extend::restore(scope, id, first.values.row(0), ALL_FIELDS);
            extend::restore_rollback(scope, id, &first.rollback_fields);
        }
    }
}
