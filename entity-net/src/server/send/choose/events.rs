//! Chooses the events of a tick that one client sees, and marks the seats that they concern.

use entity_core::extend::RpcTarget;
use entity_core::{DestroyReason, EntityId, Tag};

use super::visibility::visibility;
use crate::server::downlink::Downlink;
use crate::server::relevancy::{Crossing, Lookout, LookoutMemory};
use crate::server::remote_client::RemoteClient;
use crate::server::send::state::TickState;
use crate::server::snapshot::{EntityRecord, Seat, WorldEvent};
use crate::wire::{Answer, Appearance, BitWriter, Event, EventCoder, SpawnKey};

/// What a client's events mean for the seats of one block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Marks {
    /// These are new to the client, and get all of their values.
    pub(super) first: u64,
    /// These get all of their values again.
    pub(super) whole: u64,
    /// These get the values that the client lacks.
    pub(super) lacking: u64,
    /// These leave the client's view afterwards.
    pub(super) gone: u64,
}

/// How an entity stands at the moment that it appears on a client.
struct Arrival<'a> {
    parent: Option<EntityId>,
    tag: Option<&'a Tag>,
    key: Option<SpawnKey>,
}

/// One client's events for a tick. They are written as they are chosen, since each is a few bits.
#[derive(Debug, Default)]
pub(crate) struct ChosenEvents {
    bytes: BitWriter,
    count: u64,
    coder: EventCoder,
    /// Whether these are the events of every client that nothing singles out, and so can be used again.
    is_common: bool,
    /// By block.
    marks: Vec<Marks>,
    marked_blocks: Vec<u32>,
    crossings: Vec<Crossing>,
    lookout: LookoutMemory,
}

impl ChosenEvents {
    pub(crate) fn bytes(&self) -> &[u8] {
        self.bytes.as_bytes()
    }

    pub(crate) fn count(&self) -> u64 {
        self.count
    }

    /// Forgets the last tick's events.
    pub(crate) fn begin_tick(&mut self) {
        self.is_common = false;
        self.crossings.clear();
        self.crossings.shrink_to(1024);
    }

    /// A client's view is settled first, and holds for the whole tick.
    pub(in crate::server) fn choose(&mut self, state: &TickState<'_>, client: &mut RemoteClient) {
        let is_joining = client.start_playing();
        let sees_all = !state.relevancy.is_active() && !is_joining;
        let is_common = sees_all
            && !client.is_leaving()
            && !client.answers.are_due()
            && state.snapshot.changes().is_common_for(client.id());
        if is_common && self.is_common {
            return;
        }
        self.is_common = is_common;
        self.clear(state.snapshot.history().block_count());
        self.add_crossings(state, client, is_joining);
        self.add_access_changes(state, client);
        self.add_world_events(state, client, sees_all);
        if client.answers.are_due() {
            self.add_answers(state, client);
        }
        if client.is_leaving() {
            // No later packet would make up for a lost one.
            for block in client.downlink.baselines.blocks() {
                self.marks_of(block).lacking = u64::MAX;
            }
        }
    }

    /// The blocks that the events concern, with what they mean for each.
    pub(super) fn marks(&self) -> impl Iterator<Item = (u32, Marks)> {
        self.marked_blocks.iter().map(|&block| (block, self.marks[block as usize]))
    }

    /// Drops what is kept for the entities that these events destroy.
    pub(in crate::server) fn forget_destroyed(&self, downlink: &mut Downlink) {
        for &block in &self.marked_blocks {
            downlink.forget_seats(block, self.marks[block as usize].gone);
        }
    }

    fn clear(&mut self, block_count: usize) {
        self.bytes.clear();
        self.count = 0;
        self.coder = EventCoder::default();
        for block in self.marked_blocks.drain(..) {
            self.marks[block as usize] = Marks::default();
        }
        self.marks.resize(block_count, Marks::default());
    }

    fn add_crossings(
        &mut self,
        state: &TickState<'_>,
        client: &mut RemoteClient,
        is_joining: bool,
    ) {
        let TickState { relevancy, snapshot, .. } = *state;
        let (id, viewer) = (client.id(), &mut *client.viewer.borrow());
        let mut lookout = Lookout { relevancy, memory: &mut self.lookout };
        lookout.update_view(snapshot, id, viewer, is_joining, &mut self.crossings);
        for at in 0..self.crossings.len() {
            let Crossing { enters, index, .. } = self.crossings[at];
            let Some((record, seat)) = snapshot.entities().seated_at(index) else { continue };
            if enters {
                // As it was when the tick began, since this tick's moves follow.
                let old_parent = snapshot.changes().old_parents().get(&index);
                let parent = old_parent.copied().unwrap_or(record.parent);
                let arrival = Arrival { parent, tag: snapshot.entities().tag_at(index), key: None };
                self.add_appearance(state, record, seat, arrival);
            } else {
                self.add(index, &Event::Destroy(DestroyReason::OutOfView));
                client.downlink.forget_seats(seat.block, seat.mask());
            }
        }
    }

    /// Tells of new owners, and sends again the entities whose visible fields are others now.
    fn add_access_changes(&mut self, state: &TickState<'_>, client: &RemoteClient) {
        for (&index, &old_owner) in state.snapshot.changes().old_owners() {
            let Some((record, seat)) = state.snapshot.entities().seated_at(index) else { continue };
            let Some(old) = client.downlink.baselines.visibility_at(seat) else { continue };
            if old != visibility(state, record, client.id()) {
                self.marks_of(seat.block).whole |= seat.mask();
            }
            if record.owner != old_owner {
                self.add(index, &Event::Owner(record.owner));
                self.marks_of(seat.block).lacking |= seat.mask();
            }
        }
    }

    /// Passes on what happened to the entities that the client sees, in order.
    fn add_world_events(
        &mut self,
        state: &TickState<'_>,
        client: &mut RemoteClient,
        sees_all: bool,
    ) {
        let entities = state.snapshot.entities();
        let (id, viewer) = (client.id(), &mut *client.viewer.borrow());
        for &(index, ref event) in state.snapshot.changes().events() {
            let Some((record, seat)) = entities.seated_at(index) else { continue };
            let event = match *event {
                WorldEvent::Spawn { parent, ref tag, key } => {
                    let mut lookout =
                        Lookout { relevancy: state.relevancy, memory: &mut self.lookout };
                    if lookout.sees(entities, id, viewer, record) {
                        viewer.set_known(index, true);
                        let key = if record.owner == Some(id) { key } else { None };
                        let arrival = Arrival { parent, tag: tag.as_ref(), key };
                        self.add_appearance(state, record, seat, arrival);
                    }
                    continue;
                }
                _ if !sees_all && !viewer.knows(index) => continue,
                WorldEvent::Destroy(reason) => {
                    viewer.set_known(index, false);
                    self.marks_of(seat.block).gone |= seat.mask();
                    Event::Destroy(reason)
                }
                WorldEvent::Parent(parent) => Event::Parent(synced_parent(state, parent)),
                WorldEvent::Tag(ref tag) => Event::Tag(tag.as_deref()),
                WorldEvent::Rpc(ref rpc) => {
                    let is_owner = rpc.owner == Some(id);
                    if rpc.target == if is_owner { RpcTarget::Others } else { RpcTarget::Owner } {
                        continue;
                    }
                    Event::Rpc { method: rpc.method, arguments: &rpc.arguments }
                }
            };
            self.add(index, &event);
            self.marks_of(seat.block).lacking |= seat.mask();
        }
    }

    /// Answers the client's requests, with what it lacks of the entities that they touched.
    fn add_answers(&mut self, state: &TickState<'_>, client: &mut RemoteClient) {
        let answers = std::mem::take(&mut client.answers);
        let mut awaits_checkpoint = false;
        for record in answers.touched().filter_map(|id| state.snapshot.entities().get(id)) {
            let Some(seat) = record.seat else { continue };
            self.marks_of(seat.block).lacking |= seat.mask();
            let is_predicted = state.settings.catalog[record.class()].info.predicted;
            awaits_checkpoint |= is_predicted && record.owner == Some(client.id());
        }
        if awaits_checkpoint {
            client.downlink.checkpoint_wanted = Some(state.tick());
        }
        for outcome in answers.outcomes() {
            let outcome = outcome.as_deref().map_err(|&error| error);
            self.add(0, &Event::Answer(Answer { outcome, awaits_checkpoint }));
        }
    }

    #[inline]
    fn add_appearance(
        &mut self,
        state: &TickState<'_>,
        record: &EntityRecord,
        seat: Seat,
        arrival: Arrival<'_>,
    ) {
        let appearance = Appearance {
            version: record.id.version(),
            class: record.class() as u32,
            seat: state.snapshot.history().number_of(seat),
            newborn: state.snapshot.changes().spawned(record),
            parent: synced_parent(state, arrival.parent),
            tag: arrival.tag.map(|tag| &**tag),
            owner: record.owner,
            key: arrival.key,
        };
        self.add(record.id.index(), &Event::Appear(appearance));
        self.marks_of(seat.block).first |= seat.mask();
    }

    #[inline]
    fn add(&mut self, index: u32, event: &Event<'_>) {
        self.coder.write(&mut self.bytes, index, event);
        self.count += 1;
    }

    #[inline]
    fn marks_of(&mut self, block: u32) -> &mut Marks {
        let marks = &mut self.marks[block as usize];
        if *marks == Marks::default() {
            self.marked_blocks.push(block);
        }
        marks
    }
}

/// Clients never hear of a local entity, so its children have no parent there.
fn synced_parent(state: &TickState<'_>, parent: Option<EntityId>) -> Option<EntityId> {
    let is_local = |id| state.snapshot.entities().get(id).is_some_and(|it| it.seat.is_none());
    parent.filter(|&parent| !is_local(parent))
}
