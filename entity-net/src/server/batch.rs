//! Builds one client's batch for a tick: the events that it sees, and the values that they need.

use entity_core::extend::RpcTarget;
use entity_core::{DestroyReason, EntityId, Scope, Tag, World};

use super::Setup;
use super::chunks::{Chunks, Key};
use super::digest::Happening;
use super::history::Seat;
use super::interest::Interest;
use super::mirror::{Mirror, Node};
use super::remote::{Remote, Stage};
use super::view::Group;
use crate::game::{Session, any};
use crate::wire::{Appearance, BitWriter, Event, EventCoder, Message, SpawnKey, Variant, rows_of};
use crate::{ClientId, DisconnectReason};

/// The state of a tick that every client's batch and packets are made from.
#[derive(Clone, Copy)]
pub(super) struct Scene<'a> {
    pub(super) tick: u64,
    pub(super) world: &'a World,
    pub(super) session: &'a Session,
    pub(super) mirror: &'a Mirror,
    pub(super) setup: &'a Setup,
}

impl Scene<'_> {
    fn variant(&self, node: &Node, client: ClientId) -> Variant {
        let class = &self.setup.catalog.classes[usize::from(node.class)];
        let hidden = self
            .session
            .hidden_groups
            .get(&(node.id, client))
            .copied()
            .unwrap_or(class.hidden_at_first);
        Variant::new(class.favours_owner && node.owner == Some(client), hidden)
    }

    /// Clients never hear of a local entity, so its children have no parent there.
    fn synced(&self, parent: Option<EntityId>) -> Option<EntityId> {
        parent.filter(|&parent| self.mirror.node(parent).is_none_or(|node| node.seat.is_some()))
    }
}

/// What a batch does to the rows of one block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Marks {
    /// These get all of their values.
    whole: u64,
    /// These get the values that the client lacks.
    lacking: u64,
    /// These leave the client's view afterwards.
    gone: u64,
}

/// Working memory for one batch at a time.
#[derive(Debug, Default)]
pub(super) struct Batch {
    chunks: BitWriter,
    events: BitWriter,
    event_count: u64,
    coder: EventCoder,
    /// Whether the events and marks are this tick's for every client that nothing singles out.
    is_common: bool,
    /// By block.
    marks: Vec<Marks>,
    marked: Vec<u32>,
    /// The entities that come into view or leave it, by serial and index.
    crossing: Vec<(u64, u32)>,
    groups: Vec<Group>,
}

impl Batch {
    pub(super) fn len(&self) -> usize {
        self.chunks.len() + self.events.len()
    }

    #[inline]
    fn event(&mut self, index: u32, event: &Event<'_>) {
        self.coder.write(&mut self.events, index, event);
        self.event_count += 1;
    }

    #[inline]
    fn marks(&mut self, seat: Seat) -> &mut Marks {
        let marks = &mut self.marks[seat.block as usize];
        if *marks == Marks::default() {
            self.marked.push(seat.block);
        }
        marks
    }

    /// Forgets the last tick's events.
    pub(super) fn begin_tick(&mut self) {
        self.is_common = false;
        self.crossing.clear();
        self.crossing.shrink_to(1024);
    }

    /// Starts a client's batch with the tick's events.
    pub(super) fn build(
        &mut self,
        scene: &Scene<'_>,
        (client, remote): (ClientId, &mut Remote),
        interest: &mut Interest,
        chunks: &mut Chunks,
    ) -> Result<(), DisconnectReason> {
        let digest = &scene.mirror.digest;
        let knows_all = !interest.active && remote.stage == Stage::Playing;
        let is_common =
            knows_all && digest.first_owners.is_empty() && !digest.singled_out.contains(&client);
        if !(std::mem::replace(&mut self.is_common, is_common) && is_common) {
            self.events.clear();
            (self.event_count, self.coder) = (0, EventCoder::default());
            self.marked.drain(..).for_each(|block| self.marks[block as usize] = Marks::default());
            self.marks.resize(scene.mirror.history.blocks.len(), Marks::default());
            self.cross_view(scene, client, remote, interest);
            self.restyle(scene, client, remote);
            self.relay(scene, (client, remote), interest, knows_all);
        }
        self.chunks.clear();
        (0..self.marked.len())
            .try_for_each(|at| self.add_values(scene, self.marked[at], (client, remote), chunks))
    }

    /// A client's view is settled first, and holds for the whole tick.
    fn cross_view(
        &mut self,
        scene: &Scene<'_>,
        client: ClientId,
        remote: &mut Remote,
        interest: &mut Interest,
    ) {
        let (mirror, Remote { sight, view, stage, .. }) = (scene.mirror, remote);
        let digest = &mirror.digest;
        if interest.active {
            interest.look_around(sight);
            let moved = digest.first_parents.keys().chain(digest.first_owners.keys());
            sight.doubtful.extend(moved.chain(&digest.dead));
        }
        let joining = std::mem::replace(stage, Stage::Playing) == Stage::Joining;
        if joining {
            sight.doubtful = (0..mirror.nodes.len() as u32).rev().collect();
        }
        self.crossing.clear();
        while let Some(index) = sight.doubtful.pop() {
            let Some(node) = mirror.at(index).filter(|node| !digest.spawned(node)) else {
                continue;
            };
            if node.seat.is_some() {
                let known = view.known.contains(index);
                if (node.dead && !known) || interest.sees(mirror, (client, sight), node) == known {
                    continue;
                }
                view.known.set(index, !known);
                self.crossing.push((node.serial, index));
            }
            if !joining {
                sight
                    .doubtful
                    .extend(scene.world.children(any(node.id)).map(|child| child.id().index()));
            }
        }
        if joining {
            sight.doubtful = Vec::new();
        }

        // Those that leave go first, so that the client never holds more than it should see.
        self.crossing.sort_unstable_by_key(|&(serial, index)| (view.known.contains(index), serial));
        for at in 0..self.crossing.len() {
            let index = self.crossing[at].1;
            let Some((node, seat)) = mirror.at(index).and_then(|node| Some((node, node.seat?)))
            else {
                continue;
            };
            if view.known.contains(index) {
                // As it was when the tick began, since this tick's moves follow.
                let parent = digest.first_parents.get(&index).copied().unwrap_or(node.parent);
                self.appear(scene, (node, seat), (parent, mirror.tags.get(&index)), None);
            } else {
                self.event(index, &Event::Destroy(DestroyReason::OutOfView));
                view.remove(seat.block, seat.bit());
            }
        }
    }

    #[inline]
    fn appear(
        &mut self,
        scene: &Scene<'_>,
        (node, seat): (&Node, Seat),
        (parent, tag): (Option<EntityId>, Option<&Tag>),
        key: Option<SpawnKey>,
    ) {
        let appearance = Appearance {
            version: node.id.version(),
            class: node.class.into(),
            seat: scene.mirror.history.number_of(seat),
            newborn: scene.mirror.digest.spawned(node),
            parent: scene.synced(parent),
            tag: tag.map(|tag| &**tag),
            owner: node.owner,
            key,
        };
        self.event(node.id.index(), &Event::Appear(appearance));
        self.marks(seat).whole |= seat.bit();
    }

    /// Tells of new owners, and sends again the entities whose visible fields are others now.
    fn restyle(&mut self, scene: &Scene<'_>, client: ClientId, remote: &Remote) {
        for (&index, &first_owner) in &scene.mirror.digest.first_owners {
            let Some((node, seat)) =
                scene.mirror.at(index).and_then(|node| Some((node, node.seat?)))
            else {
                continue;
            };
            let Some(variant) = remote.view.variant_at(seat) else { continue };
            if variant != scene.variant(node, client) {
                self.marks(seat).whole |= seat.bit();
            }
            if node.owner != first_owner {
                self.event(index, &Event::Owner(node.owner));
                self.marks(seat).lacking |= seat.bit();
            }
        }
    }

    /// Passes on what happened to the entities that the client sees, in order.
    fn relay(
        &mut self,
        scene: &Scene<'_>,
        (client, remote): (ClientId, &mut Remote),
        interest: &mut Interest,
        knows_all: bool,
    ) {
        let (mirror, known) = (scene.mirror, &mut remote.view.known);
        for &(index, ref happening) in &mirror.digest.happenings {
            let Some((node, seat)) = mirror.at(index).and_then(|node| Some((node, node.seat?)))
            else {
                continue;
            };
            let event = match *happening {
                Happening::Spawn { parent, ref tag, key } => {
                    if interest.sees(mirror, (client, &remote.sight), node) {
                        known.set(index, true);
                        let key = key.filter(|_| node.owner == Some(client));
                        self.appear(scene, (node, seat), (parent, tag.as_ref()), key);
                    }
                    continue;
                }
                _ if !knows_all && !known.contains(index) => continue,
                Happening::Destroy(reason) => {
                    known.set(index, false);
                    self.marks(seat).gone |= seat.bit();
                    Event::Destroy(reason)
                }
                Happening::Parent(parent) => Event::Parent(scene.synced(parent)),
                Happening::Tag(ref tag) => Event::Tag(tag.as_deref()),
                Happening::Rpc(ref rpc) => {
                    let barred = if rpc.owner == Some(client) {
                        RpcTarget::Others
                    } else {
                        RpcTarget::Owner
                    };
                    if rpc.target == barred {
                        continue;
                    }
                    Event::Rpc { method: rpc.method, arguments: &rpc.arguments }
                }
            };
            self.event(index, &event);
            self.marks(seat).lacking |= seat.bit();
        }
    }

    fn add_values(
        &mut self,
        scene: &Scene<'_>,
        index: u32,
        (client, remote): (ClientId, &mut Remote),
        chunks: &mut Chunks,
    ) -> Result<(), DisconnectReason> {
        let Marks { whole, lacking, gone } = self.marks[index as usize];
        let block = &scene.mirror.history.blocks[index as usize];
        let class = &scene.setup.catalog.classes[block.class];
        let mut groups = std::mem::take(&mut self.groups);
        groups.clear();
        groups.extend(remote.view.groups(index));
        for group in &groups {
            let rows = group.rows & lacking & !whole;
            if let Some(key) = Key::lacking(block.since(group.baseline, rows), group.variant) {
                self.add_chunk(scene, (index, key), remote, chunks)?;
            }
        }
        self.groups = groups;

        let varies = class.favours_owner || class.hides;
        let variant_of = |row: usize| {
            let node = scene.mirror.at(block.entities[row]).filter(|_| varies);
            node.map_or(Variant::default(), |node| scene.variant(node, client))
        };
        let mut left = whole;
        while let Some(variant) = rows_of(left).next().map(variant_of) {
            let alike = || {
                rows_of(left)
                    .filter(|&row| variant_of(row) == variant)
                    .fold(0, |rows, row| rows | 1 << row)
            };
            let rows = if varies { alike() } else { left };
            self.add_chunk(scene, (index, Key { rows, baseline: None, variant }), remote, chunks)?;
            left &= !rows;
        }
        remote.view.remove(index, gone);
        Ok(())
    }

    fn add_chunk(
        &mut self,
        scene: &Scene<'_>,
        (block, key): (u32, Key),
        remote: &mut Remote,
        chunks: &mut Chunks,
    ) -> Result<(), DisconnectReason> {
        for piece in chunks.get((&scene.setup.catalog, &scene.mirror.history), block, key)? {
            self.add_piece(scene.tick, (block, piece, key.variant), remote, chunks);
        }
        Ok(())
    }

    /// Sends a piece in the batch, which makes this tick its rows' baseline.
    pub(super) fn add_piece(
        &mut self,
        tick: u64,
        (block, piece, variant): (u32, usize, Variant),
        remote: &mut Remote,
        chunks: &mut Chunks,
    ) {
        chunks.count_use(piece);
        self.chunks.raw(chunks.bytes_of(piece));
        let number = remote.acked_batches + remote.batches.len() as u64 + 1;
        remote
            .view
            .insert(block, Group::in_batch(chunks.pieces[piece].rows, variant, tick, number));
    }

    /// Puts the batch in the client's stream, unless it is empty.
    pub(super) fn finish(&mut self, tick: u64, remote: &mut Remote) {
        if self.len() > 0 {
            let (chunks, events) = (self.chunks.as_bytes(), self.events.as_bytes());
            let stream = &mut remote.connection.outgoing;
            stream.push(&Message::Batch { tick, chunks, event_count: self.event_count, events });
            remote.batches.push_back((tick, stream.end()));
        }
    }
}
