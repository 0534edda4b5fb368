//! Copies what a tick did from the world into the snapshot.

use entity_core::extend::{self, Entry, EntryKind, Records, Row, RowMut};
use entity_core::{DestroyReason, EntityId, World};

use super::changes::{TickChanges, WorldEvent};
use super::entities::{EntityRecord, EntityTable};
use super::history::{History, Seat};
use crate::catalog::Catalog;
use crate::session::{OutgoingRpc, Session};
use crate::wire::Version;

/// What the snapshot needs to know about positions.
pub(crate) trait Positions {
    /// Whether any class has a position.
    fn any(&self) -> bool;

    fn class_has_one(&self, class: usize) -> bool;

    /// A number that is near for entities that are near. `None` if the entity has no position.
    fn locality(&self, world: &World, class: usize, id: EntityId) -> Option<u64>;
}

/// The world's journal of one tick. It is kept between ticks for its memory.
#[derive(Debug, Default)]
pub(super) struct TakenJournal {
    entries: Vec<Entry>,
    /// The last values of the destroyed entities, by class.
    final_values: Vec<Records>,
}

/// The parts of the snapshot that one tick is written to.
pub(super) struct Intake<'a> {
    pub(super) version: Version,
    pub(super) catalog: &'a Catalog,
    pub(super) entities: &'a mut EntityTable,
    pub(super) history: &'a mut History,
    pub(super) changes: &'a mut TickChanges,
}

impl Intake<'_> {
    /// Takes the world's journal, with the session's RPCs in their places between its entries.
    pub(super) fn take_events(
        &mut self,
        world: &mut World,
        journal: &mut TakenJournal,
        positions: &impl Positions,
    ) {
        extend::take_journal(world, &mut journal.entries, &mut journal.final_values);
        let mut seats =
            self.seat_neighbours(world, &journal.entries, positions).into_iter().peekable();
        let session = Session::of(world);
        let mut rpcs = session.rpcs.take_all().into_iter().peekable();
        for (position, entry) in journal.entries.drain(..).enumerate() {
            while let Some(rpc) = rpcs.next_if(|rpc| rpc.journal_position <= position) {
                self.take_rpc(rpc);
            }
            let seat = seats.next_if(|&(at, _)| at == position).map(|(_, seat)| seat);
            self.take_entry(entry, seat, &journal.final_values, session);
        }
        rpcs.for_each(|rpc| self.take_rpc(rpc));
        session.restart_spawn_keys();
    }

    /// Copies the fields of each entity that is new or has handed out `&mut`.
    pub(super) fn take_values(&mut self, world: &mut World, positions: &impl Positions) {
        extend::changed(world, |class, id, fields| {
            let Some(seating) = self.entities.seating_at(id.index()) else { return };
            if seating.is_new {
                fields.write(self.history.first_values(seating.seat));
            } else {
                self.update(seating.seat, |row| fields.write(row));
            }
            if positions.class_has_one(class.index()) {
                self.changes.note_maybe_moved(class, id);
            }
        });
    }

    #[inline]
    fn update(&mut self, seat: Seat, write: impl FnOnce(RowMut<'_>) -> bool) {
        if self.history.update(seat, self.version.tick, write) && self.version.amendment > 0 {
            self.changes.note_amended(seat);
        }
    }

    /// Seats the tick's spawns that have a position, neighbours side by side, so that a client's
    /// view covers few blocks. Gives each seat with its spawn's place in the journal, in that order.
    fn seat_neighbours(
        &mut self,
        world: &World,
        entries: &[Entry],
        positions: &impl Positions,
    ) -> Vec<(usize, Seat)> {
        if !positions.any() {
            return Vec::new();
        }
        let mut spawns = Vec::new();
        for (at, entry) in entries.iter().enumerate() {
            if let EntryKind::Spawned { class, .. } = entry.kind
                && !self.catalog[class.index()].info.local
                && let Some(locality) = positions.locality(world, class.index(), entry.id)
            {
                spawns.push((locality, at, class.index()));
            }
        }
        spawns.sort_unstable();
        let mut seats = Vec::with_capacity(spawns.len());
        for (_, at, class) in spawns {
            seats.push((
                at,
                self.history.take_seat(class, entries[at].id.index(), self.version.tick),
            ));
        }
        seats.sort_unstable_by_key(|&(at, _)| at);
        seats
    }

    /// A dying entity can be read, and so called, after its `on_destroy`; no client has it by then.
    fn take_rpc(&mut self, rpc: OutgoingRpc) {
        if self.entities.get(rpc.entity).is_some_and(|record| !record.is_dead) {
            self.changes.push(rpc.entity.index(), WorldEvent::Rpc(rpc));
        }
    }

    /// `seat` is the one that a spawn has been given already, if any.
    fn take_entry(
        &mut self,
        Entry { id, kind, .. }: Entry,
        seat: Option<Seat>,
        final_values: &[Records],
        session: &mut Session,
    ) {
        let index = id.index();
        if let EntryKind::Spawned { class, parent, tag, .. } = kind {
            self.add_record(id, class.index(), parent, seat, session);
            if tag.is_some() {
                self.entities.set_tag(index, tag.clone());
            }
            let key = session.server_mut().and_then(|server| server.take_spawn_key(id));
            return self.changes.push(index, WorldEvent::Spawn { parent, tag, key });
        }
        let Some(&record) = self.entities.at(index) else { return };
        match kind {
            EntryKind::ParentSet(parent) => {
                self.changes.note_old_parent(index, record.parent);
                self.entities.set_parent(index, parent);
                self.changes.push(index, WorldEvent::Parent(parent));
            }
            EntryKind::TagSet(tag) => {
                self.entities.set_tag(index, tag.clone());
                self.changes.push(index, WorldEvent::Tag(tag));
            }
            EntryKind::Destroyed { reason, values, newest_constructed, .. } => {
                self.store_final_values(&record, final_values[record.class()].row(values));
                self.take_destroy(index, reason, newest_constructed);
            }
            EntryKind::Teleported => self.count_teleport(&record),
            _ => {}
        }
    }

    fn add_record(
        &mut self,
        id: EntityId,
        class: usize,
        parent: Option<EntityId>,
        mut seat: Option<Seat>,
        session: &Session,
    ) {
        if seat.is_none() && !self.catalog[class].info.local {
            seat = Some(self.history.take_seat(class, id.index(), self.version.tick));
        }
        let owner = session.owners.direct(id).or_else(|| {
            let parent = parent.filter(|&parent| session.owners.inherits(id, parent))?;
            self.entities.get(parent)?.owner
        });
        self.entities.insert(EntityRecord {
            id,
            class: class as u16,
            seat,
            is_dead: false,
            serial: self.entities.next_serial(),
            spawn_tick: self.version.tick,
            parent,
            owner,
        });
    }

    fn store_final_values(&mut self, record: &EntityRecord, values: Row<'_>) {
        let Some(seat) = record.seat else { return };
        let write = |row: RowMut<'_>| {
            // The count of teleports, which may follow the fields, stays as it is.
            let words = &mut row.words[..values.words.len()];
            let mut fields = RowMut { words, lists: row.lists };
            let is_change = fields.as_row() != values;
            fields.assign(values);
            is_change
        };
        if self.changes.spawned(record) {
            write(self.history.first_values(seat));
        } else {
            self.update(seat, write);
        }
    }

    fn take_destroy(&mut self, index: u32, reason: DestroyReason, newest_constructed: EntityId) {
        self.entities.mark_dead(index);
        let unconstructed = self.entities.get(newest_constructed).map_or(0, |it| it.serial + 1);
        self.changes.push_destroy(index, reason, unconstructed, self.entities);
    }

    /// A client does not blend between two rows whose last words differ.
    fn count_teleport(&mut self, record: &EntityRecord) {
        let Some(seat) = record.seat else { return };
        if !self.catalog[record.class()].blends || self.changes.spawned(record) {
            return;
        }
        self.update(seat, |row| {
            let last = row.words.len() - 1;
            row.words[last] = row.words[last].wrapping_add(1);
            true
        });
    }
}
