//! The server's record of the world, brought up to date once a tick for all clients.
//!
//! All values and events that are sent come from here, and never from the entities themselves.

mod changes;
mod entities;
mod history;
mod intake;
mod owners;
mod rewind;

use std::collections::VecDeque;
use std::sync::Arc;

pub(super) use changes::{TickChanges, WorldEvent};
pub(super) use entities::{EntityRecord, EntityTable};
use entity_core::{EntityId, World, extend};
pub(super) use history::{Block, History, Seat, Since};
pub(super) use intake::Positions;
use intake::{Intake, TakenJournal};
use owners::Inheritance;
pub(crate) use rewind::rewind;

use super::settings::Settings;
use crate::catalog::Catalog;
use crate::peer::OwnerChanged;
use crate::session::Session;
use crate::wire::Version;

/// The id of a destroyed entity, which is not used again while a client may still have that entity.
#[derive(Clone, Copy, Debug)]
struct HeldId {
    id: EntityId,
    /// The tick that told of the destroy.
    tick: u64,
}

/// The world as of its last tick, what that tick did, and the values of the ticks before.
#[derive(Debug)]
pub(super) struct Snapshot {
    catalog: Arc<Catalog>,
    /// How many ticks back hooks may look.
    rewind_ticks: u64,
    version: Option<Version>,
    entities: EntityTable,
    history: History,
    changes: TickChanges,
    /// Oldest first.
    held_ids: VecDeque<HeldId>,
    journal: TakenJournal,
}

impl Snapshot {
    pub(super) fn new(settings: &Settings) -> Self {
        Self {
            catalog: Arc::clone(&settings.catalog),
            rewind_ticks: settings.rewind_ticks,
            version: None,
            entities: EntityTable::default(),
            history: History::new(&settings.catalog),
            changes: TickChanges::default(),
            held_ids: VecDeque::new(),
            journal: TakenJournal::default(),
        }
    }

    /// What was taken in last.
    pub(super) fn version(&self) -> Option<Version> {
        self.version
    }

    #[inline]
    pub(super) fn entities(&self) -> &EntityTable {
        &self.entities
    }

    #[inline]
    pub(super) fn history(&self) -> &History {
        &self.history
    }

    /// What the last tick did, until [`end_tick`](Self::end_tick).
    #[inline]
    pub(super) fn changes(&self) -> &TickChanges {
        &self.changes
    }

    /// Takes in what the world has done since the last call, as part of `tick`. If that is the same
    /// tick as then, this amends it.
    pub(super) fn take_in(&mut self, world: &mut World, tick: u64, positions: &impl Positions) {
        let version = match self.version {
            Some(last) if last.tick == tick => Version { tick, amendment: last.amendment + 1 },
            _ => Version::of_tick(tick),
        };
        self.version = Some(version);
        let Self { catalog, entities, history, changes, journal, .. } = self;
        let mut intake = Intake { version, catalog, entities, history, changes };
        intake.take_events(world, journal, positions);
        intake.take_values(world, positions);

        let server = Session::of(world).server_mut();
        let access_changes = server.map(|server| server.take_access_changes()).unwrap_or_default();
        if let Some(Session { owners, .. }) = Session::get(world) {
            Inheritance { entities, changes, owners }.settle_all(world, &access_changes);
        }
        changes.finish(entities);
    }

    /// The entities that the last tick gave another owner, apart from those that it spawned.
    pub(super) fn handovers(&self) -> impl Iterator<Item = (EntityId, OwnerChanged)> {
        self.changes.old_owners().iter().filter_map(|(&index, &old)| {
            let record = self.entities.at(index)?;
            if record.owner == old || self.changes.spawned(record) {
                return None;
            }
            Some((record.id, OwnerChanged { old, new: record.owner }))
        })
    }

    /// Forgets what the tick did, once every client has been told.
    pub(super) fn end_tick(&mut self, session: &mut Session) {
        for &index in self.changes.dead() {
            self.entities.set_tag(index, None);
            if let (Some(Version { tick, .. }), Some(record)) =
                (self.version, self.entities.at(index))
            {
                session.forget(record.id);
                self.held_ids.push_back(HeldId { id: record.id, tick });
            }
        }
        for &(index, _) in self.changes.events() {
            self.entities.mark_old(index);
        }
        self.changes.restart(self.entities.next_serial());
    }

    /// Ends a send, and drops the old values that nothing needs. No client has a baseline before `floor`.
    pub(super) fn trim_history(&mut self, floor: u64, settings: &Settings) {
        let tick = self.version.unwrap_or_default().tick;
        let no_baseline_through = floor.max(tick.saturating_sub(settings.history_ticks));
        self.history.trim(floor, |class| {
            let class = &self.catalog[class];
            // A chunk tells which seats stood still until the last send.
            let for_blending = if class.blends { u64::from(settings.config.send_every) } else { 0 };
            let for_rewinding = if class.rewinds { self.rewind_ticks } else { 0 };
            no_baseline_through.min(tick.saturating_sub(for_blending.max(for_rewinding)))
        });
    }

    /// The tick of the oldest destroy whose id is still held.
    pub(super) fn oldest_held_tick(&self) -> Option<u64> {
        self.held_ids.front().map(|held| held.tick)
    }

    /// Frees the ids and seats of the entities that were destroyed before `tick`.
    pub(super) fn release_ids_before(&mut self, world: &mut World, tick: u64) {
        while let Some(HeldId { id, .. }) = self.held_ids.pop_front_if(|held| held.tick < tick) {
            if let Some(seat) = self.entities.remove(id.index()).and_then(|record| record.seat) {
                self.history.free_seat(seat);
            }
            extend::release(world, id);
        }
    }
}
