//! All that a client has received of the server's entities. Nothing here runs a hook.

mod applied;
mod interpolation;
mod limits;
mod store;
mod timeline;

use std::sync::Arc;

pub(super) use applied::ALL_FIELDS;
use applied::Scratch;
use entity_core::extend::{self, Records, Row, RowMut, Sampler};
use entity_core::{EntityId, World};
use interpolation::Track;
use limits::{HistoryMemory, TOO_MANY_ENTITIES};
pub(super) use limits::{is_out_of_memory, reason_for};
use store::{BlockId, Store};

use crate::catalog::{Catalog, copy_field};
use crate::config::Config;
use crate::shared::Shared;
use crate::stats::Traffic;
use crate::wire::{Decoded, LargeMessage, Malformed, SEATS_PER_BLOCK, Version, Visibility};

/// One of the server's entities, with the seat that has its values.
#[derive(Clone, Copy, Debug)]
pub(super) struct Replica {
    pub(super) id: EntityId,
    block: BlockId,
    seat: u8,
}

impl Replica {
    pub(super) fn class(self) -> usize {
        self.block.class as usize
    }

    fn seat(self) -> usize {
        usize::from(self.seat)
    }
}

/// The server's entities that this client has, and their values in recent ticks.
#[derive(Debug)]
pub(super) struct Replicas {
    catalog: Arc<Catalog>,
    store: Store,
    /// By index.
    entities: Vec<Option<Replica>>,
    entity_limit: u32,
    /// The ticks between the server's sends.
    send_every: u64,
    /// The moment being drawn, in the server's ticks.
    draw_time: f64,
    /// Working memory.
    scratch: Scratch,
    blend_ends: Records,
    written: Vec<EntityId>,
}

impl Replicas {
    pub(super) fn new(catalog: Arc<Catalog>, config: &Config, entity_limit: u32) -> Self {
        Self {
            store: Store::new(&catalog, config, entity_limit),
            catalog,
            entities: Vec::new(),
            entity_limit,
            send_every: 1,
            draw_time: 0.0,
            scratch: Scratch::default(),
            blend_ends: Records::default(),
            written: Vec::new(),
        }
    }

    /// Forgets every entity and value, but not the traffic.
    pub(super) fn clear(&mut self) {
        self.store.clear();
        self.entities = Vec::new();
        self.scratch = Scratch::default();
    }

    pub(super) fn traffic(&self) -> Traffic {
        self.store.tally().traffic(&self.catalog)
    }

    pub(super) fn memory(&mut self) -> &mut HistoryMemory {
        &mut self.store.memory
    }

    pub(super) fn send_every(&self) -> u64 {
        self.send_every
    }

    pub(super) fn set_send_every(&mut self, ticks: u32) {
        self.send_every = ticks.max(1).into();
    }

    pub(super) fn set_draw_time(&mut self, time: f64) {
        self.draw_time = time;
    }

    /// Decodes the chunks of a packet or an event message.
    pub(super) fn receive(&mut self, version: Version, chunks: &[u8]) -> Decoded<()> {
        self.store.receive(&self.catalog, version, chunks)
    }

    pub(super) fn receive_large(&mut self, message: LargeMessage<'_>) -> Decoded<()> {
        self.store.receive_large(&self.catalog, message)
    }

    /// Whether the values of `tick` can still be a baseline.
    pub(super) fn still_has(&self, tick: u64) -> bool {
        self.store.still_has(tick)
    }

    /// Lets go of all but the last values up to `tick`.
    pub(super) fn compact(&mut self, tick: u64) {
        self.store.compact(tick);
    }

    pub(super) fn at(&self, index: u32) -> Option<Replica> {
        *self.entities.get(index as usize)?
    }

    pub(super) fn find(&self, id: EntityId) -> Option<Replica> {
        self.at(id.index()).filter(|replica| replica.id == id)
    }

    /// Gives an entity the seat that has this number within its class.
    pub(super) fn add(&mut self, id: EntityId, class: u32, seat: u32) -> Decoded<Replica> {
        if id.index() >= self.entity_limit {
            return Err(TOO_MANY_ENTITIES);
        }
        let block = BlockId { class, number: seat / SEATS_PER_BLOCK as u32 };
        let replica = Replica { id, block, seat: (seat % SEATS_PER_BLOCK as u32) as u8 };
        let is_seated = self.at(id.index()).is_none()
            && self.store.block_mut(block).is_some_and(|it| it.applied.occupy(replica.seat(), id));
        if !is_seated {
            return Err(Malformed("an entity appears where there is one, or without values"));
        }
        self.entities.resize(self.entities.len().max(id.index() as usize + 1), None);
        self.entities[id.index() as usize] = Some(replica);
        Ok(replica)
    }

    pub(super) fn remove(&mut self, replica: Replica) {
        self.entities[replica.id.index() as usize] = None;
        if let Some(block) = self.store.block_mut(replica.block) {
            block.applied.vacate(replica.seat());
        }
    }

    /// Forgets what the entity was given, as it is about to be constructed again.
    pub(super) fn reseat(&mut self, replica: Replica) {
        if let Some(block) = self.store.block_mut(replica.block) {
            block.applied.vacate(replica.seat());
            block.applied.occupy(replica.seat(), replica.id);
        }
    }

    /// Sets whether the entity's predicted fields are kept from the server's values.
    pub(super) fn set_predicted(&mut self, replica: Replica, predicted: bool) {
        if let Some(block) = self.store.block_mut(replica.block) {
            block.applied.set_predicted(replica.seat(), predicted);
        }
    }

    /// The server's values for the entity as of the applied tick, and which of them this client sees.
    pub(super) fn applied_values(&self, replica: Replica) -> Option<(Row<'_>, Visibility)> {
        let applied = &self.store.block(replica.block)?.applied;
        let values = applied.values(&self.catalog[replica.class()], replica.seat());
        Some((values, applied.visibility(replica.seat())))
    }

    /// How often the server had teleported an entity by `tick`, if its class is interpolated.
    pub(super) fn teleports(&self, id: EntityId, tick: u64) -> Option<u32> {
        let replica = self.find(id).filter(|replica| self.catalog[replica.class()].blends)?;
        let update = self.store.block(replica.block)?.timeline.latest(tick, replica.seat())?;
        update.row(replica.seat()).words.last().copied()
    }

    /// The earliest version whose values wait to be applied.
    pub(super) fn next_due(&self) -> Option<Version> {
        self.store.next_due()
    }

    /// Gives the entities their values for `version`.
    /// Returns those that have teleported.
    pub(super) fn apply_due(
        &mut self,
        world: &mut World,
        version: Version,
    ) -> Decoded<Vec<EntityId>> {
        let mut teleported = Vec::new();
        while let Some(id) = self.store.pop_due(version) {
            let class = &self.catalog[id.class as usize];
            let Some(block) = self.store.block_mut(id) else { continue };
            for update in block.timeline.at(version) {
                if class.blends {
                    block.applied.find_teleports(update, &mut teleported);
                }
                block.applied.apply(world, class, update, &mut self.scratch)?;
            }
            if version.amendment > 0 {
                self.store.drop_old_amendments(id, version);
            }
        }
        Ok(teleported)
    }

    /// Gives a new entity its values for `version`. Hidden fields fall back to `defaults`, or else to
    /// what it holds now.
    pub(super) fn apply_first(
        &mut self,
        world: &mut World,
        replica: Replica,
        version: Version,
        defaults: Option<Row<'_>>,
    ) -> Decoded<()> {
        const NO_VALUES: Malformed = Malformed("an entity appears without values");
        let (class, seat) = (&self.catalog[replica.class()], replica.seat());
        let block = self.store.block_mut(replica.block).ok_or(NO_VALUES)?;
        if class.hides {
            let mut kept = block.applied.defaults_mut(seat);
            if let Some(defaults) = defaults {
                for field in &class.info.fields {
                    copy_field(field, defaults, &mut kept);
                }
            } else {
                extend::capture(world, replica.id, kept, ALL_FIELDS);
            }
        }
        let update = block.timeline.as_of(version, seat).ok_or(NO_VALUES)?;
        block.applied.apply_seat(world, class, update, seat, &mut self.scratch)
    }

    /// Undoes what the client's own code has written to fields that follow the server.
    pub(super) fn revert_local_writes(&mut self, world: &mut World) {
        extend::changed(world, |_, id, _| self.written.push(id));
        for at in 0..self.written.len() {
            let Some(replica) = self.find(self.written[at]) else { continue };
            let Some(block) = self.store.block(replica.block) else { continue };
            let class = &self.catalog[replica.class()];
            block.applied.revert(world, class, replica.seat(), &mut self.scratch);
        }
        self.written.clear();
    }

    /// Sets an entity's rewound fields in `out` to what was drawn at `time`.
    pub(super) fn rewind(&mut self, id: EntityId, time: f64, out: RowMut<'_>) -> Option<()> {
        let (track, ends) = self.track(id)?;
        track.rewind(time, ends, out)
    }

    /// Sets an entity's interpolated fields in `out` to what this frame draws.
    fn draw(&mut self, id: EntityId, out: RowMut<'_>) -> Option<()> {
        let time = self.draw_time;
        let (track, ends) = self.track(id)?;
        track.sample(time, ends, out)
    }

    /// An entity's received values, and working memory to blend them in.
    fn track(&mut self, id: EntityId) -> Option<(Track<'_>, &mut Records)> {
        let replica = self.find(id)?;
        let track = Track {
            class: &self.catalog[replica.class()],
            timeline: &self.store.block(replica.block)?.timeline,
            seat: replica.seat(),
            send_every: self.send_every,
        };
        Some((track, &mut self.blend_ends))
    }
}

impl Sampler for Shared<Replicas> {
    fn sample(&self, id: EntityId, row: RowMut<'_>) -> bool {
        self.try_borrow().is_some_and(|mut replicas| replicas.draw(id, row).is_some())
    }
}
