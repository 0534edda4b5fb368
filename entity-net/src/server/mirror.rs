//! The server's record of the world, brought up to date once a tick for all clients.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use entity_core::extend::{self, Entry, EntryKind, Records, RowMut, RpcTarget};
use entity_core::{EntityId, Scope, Tag, World};

use super::digest::{Digest, Happening};
use super::history::{History, Seat};
use super::interest::Interest;
use crate::ClientId;
use crate::bit_set::BitSet;
use crate::catalog::Catalog;
use crate::game::{OutgoingRpc, Session, any};
use crate::wire::ViewTime;

/// What the server knows of one entity, until its id is freed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub(super) id: EntityId,
    pub(super) class: u16,
    /// `None` for a local class.
    pub(super) seat: Option<Seat>,
    pub(super) dead: bool,
    /// Its place in creation order.
    pub(super) serial: u64,
    pub(super) born: u64,
    pub(super) parent: Option<EntityId>,
    /// Its own owner, or the one that it inherits.
    pub(super) owner: Option<ClientId>,
}

/// It is a resource of the world, so that hooks can rewind.
#[derive(Debug)]
pub(crate) struct Mirror {
    catalog: Arc<Catalog>,
    /// By index.
    pub(super) nodes: Vec<Option<Node>>,
    /// Each node's seat again, and whether this tick spawned it. The loop over all that moved
    /// reads only these, and so misses the cache less.
    seats: Vec<Option<(Seat, bool)>>,
    pub(super) tags: BTreeMap<u32, Tag>,
    pub(super) history: History,
    pub(super) digest: Digest,
    /// The last tick that was taken in.
    pub(super) tick: Option<u64>,
    /// The destroyed entities whose ids are held, each with the tick that told of it.
    held: VecDeque<(u64, EntityId)>,
    /// How many ticks back hooks may look.
    pub(super) most_rewind: u64,
    serials: u64,
    journal: (Vec<Entry>, Vec<Records>),
}

impl Mirror {
    pub(super) fn new(catalog: Arc<Catalog>, most_rewind: u64) -> Self {
        Self {
            history: History::new(&catalog),
            catalog,
            nodes: Vec::new(),
            seats: Vec::new(),
            tags: BTreeMap::new(),
            digest: Digest::default(),
            tick: None,
            held: VecDeque::new(),
            most_rewind,
            serials: 0,
            journal: Default::default(),
        }
    }

    #[inline]
    pub(super) fn node(&self, id: EntityId) -> Option<&Node> {
        self.at(id.index()).filter(|node| node.id == id)
    }

    #[inline]
    pub(super) fn at(&self, index: u32) -> Option<&Node> {
        self.nodes.get(index as usize)?.as_ref()
    }

    /// Takes in the tick that has just run.
    pub(super) fn take_in(&mut self, world: &mut World, interest: &Interest) {
        let tick = world.tick();
        self.tick = Some(tick);
        let (mut entries, mut finals) = std::mem::take(&mut self.journal);
        extend::take_journal(world, &mut entries, &mut finals);
        let mut seats = self.seat_neighbours(world, interest, &entries).into_iter().peekable();

        let session = Session::of(world);
        let mut rpcs = std::mem::take(&mut session.rpcs).into_iter().peekable();
        for (position, entry) in entries.drain(..).enumerate() {
            while let Some(rpc) = rpcs.next_if(|rpc| rpc.position <= position) {
                self.take_rpc(rpc);
            }
            let seat = seats.next_if(|&(at, _)| at == position).map(|(_, seat)| seat);
            self.take_entry((entry, seat), tick, &finals, session);
        }
        rpcs.for_each(|rpc| self.take_rpc(rpc));
        self.digest.release_held_back();
        self.journal = (entries, finals);
        session.spawn_keys.clear();
        session.spawn_counts.clear();
        let mut restyled = std::mem::take(&mut session.restyled);

        extend::changed(world, |class, id, fields| {
            match self.seats.get(id.index() as usize) {
                Some(&Some((seat, true))) => _ = fields.write(self.history.first_values(seat)),
                Some(&Some((seat, false))) => {
                    self.history.update(seat, tick, |row| fields.write(row))
                }
                _ => return,
            }
            if interest.is_positioned(class.index()) {
                self.digest.touched.push((class, id));
            }
        });

        restyled.retain(|&id| self.node(id).is_some());
        for &id in &restyled {
            let owner = self.at(id.index()).and_then(|node| node.owner);
            self.digest.first_owners.entry(id.index()).or_insert(owner);
        }
        self.pass_owners_down(world, restyled.iter().map(|id| id.index()).collect());

        let owners =
            self.digest.happenings.iter().filter_map(|(index, happening)| match happening {
                Happening::Rpc(rpc) if rpc.target != RpcTarget::All => rpc.owner,
                Happening::Spawn { key: Some(_), .. } => self.nodes[*index as usize]?.owner,
                _ => None,
            });
        self.digest.singled_out.extend(owners);
    }

    /// Seats the tick's spawns that have a position, neighbours side by side, so that a client's
    /// view covers few blocks. Gives each one's place in the journal, in order.
    fn seat_neighbours(
        &mut self,
        world: &World,
        interest: &Interest,
        entries: &[Entry],
    ) -> Vec<(usize, Seat)> {
        let spawns =
            entries.iter().enumerate().filter(|_| interest.active).filter_map(|(at, entry)| {
                let EntryKind::Spawned { class, .. } = entry.kind else { return None };
                let class =
                    Some(class.index()).filter(|&class| !self.catalog.classes[class].info.local)?;
                Some((interest.locality(world, class, entry.id)?, at, class, entry.id.index()))
            });
        let mut spawns: Vec<_> = spawns.collect();
        spawns.sort_unstable();
        let seat =
            |(_, at, class, index)| (at, self.history.take_seat(&self.catalog, class, index));
        let mut seats: Vec<_> = spawns.into_iter().map(seat).collect();
        seats.sort_unstable_by_key(|&(at, _)| at);
        seats
    }

    /// A dying entity can be read, and so called, after its `on_destroy`; no client has it by then.
    fn take_rpc(&mut self, rpc: OutgoingRpc) {
        if self.node(rpc.entity).is_some_and(|node| !node.dead) {
            self.digest.push(rpc.entity.index(), Happening::Rpc(rpc));
        }
    }

    fn take_entry(
        &mut self,
        (Entry { id, kind, .. }, seat): (Entry, Option<Seat>),
        tick: u64,
        finals: &[Records],
        session: &Session,
    ) {
        let index = id.index();
        if let EntryKind::Spawned { class, parent, tag, .. } = kind {
            let synced = !self.catalog.classes[class.index()].info.local;
            let inherited = || self.node(parent?)?.owner;
            let owner = session.owners.get(&id).copied().or_else(inherited);
            let take_seat = || self.history.take_seat(&self.catalog, class.index(), index);
            let seat = synced.then(|| seat.unwrap_or_else(take_seat));
            let (class, serial) = (class.index() as u16, self.serials);
            self.serials += 1;
            self.seats.resize(self.seats.len().max(index as usize + 1), None);
            self.seats[index as usize] = seat.map(|seat| (seat, true));
            self.nodes.resize(self.nodes.len().max(index as usize + 1), None);
            self.nodes[index as usize] =
                Some(Node { id, class, seat, dead: false, serial, born: tick, parent, owner });
            self.tags.extend(tag.clone().map(|tag| (index, tag)));
            let key = session.spawn_keys.get(&id).copied();
            return self.digest.push(index, Happening::Spawn { parent, tag, key });
        }
        let Some(Some(node)) = self.nodes.get_mut(index as usize) else { return };
        let class = &self.catalog.classes[usize::from(node.class)];
        let happening = match kind {
            EntryKind::ParentSet(parent) => {
                self.digest
                    .first_parents
                    .entry(index)
                    .or_insert(std::mem::replace(&mut node.parent, parent));
                Happening::Parent(parent)
            }
            EntryKind::TagSet(tag) => {
                self.tags.remove(&index);
                self.tags.extend(tag.clone().map(|tag| (index, tag)));
                Happening::Tag(tag)
            }
            EntryKind::Destroyed { reason, values, newest_constructed, .. } => {
                node.dead = true;
                self.digest.dead.push(index);
                let last = finals[usize::from(node.class)].row(values);
                let write = |row: RowMut<'_>| {
                    let mut fields =
                        RowMut { words: &mut row.words[..last.words.len()], lists: row.lists };
                    let changed = fields.as_row() != last;
                    fields.assign(last);
                    changed
                };
                match node.seat {
                    Some(seat) if self.digest.spawned(node) => {
                        _ = write(self.history.first_values(seat))
                    }
                    Some(seat) => self.history.update(seat, tick, write),
                    None => {}
                }
                let new_from = self.node(newest_constructed).map_or(0, |node| node.serial + 1);
                let serial = |index: u32| self.nodes[index as usize].map_or(0, |node| node.serial);
                return self.digest.push_destroy(index, reason, new_from, serial);
            }
            EntryKind::Teleported => {
                if let Some(seat) = node.seat.filter(|_| class.blends && !self.digest.spawned(node))
                {
                    let count = |row: RowMut<'_>| {
                        row.words.last_mut().map(|n| *n = n.wrapping_add(1)).is_some()
                    };
                    self.history.update(seat, tick, count);
                }
                return;
            }
            _ => return,
        };
        self.digest.push(index, happening);
    }

    /// Recomputes inherited owners, from each entity that may have a new one down to its descendants.
    fn pass_owners_down(&mut self, world: &World, mut stack: Vec<u32>) {
        let Some(session) = world.resource::<Session>() else { return };
        stack.extend(self.digest.first_parents.keys());
        if stack.is_empty() {
            return;
        }
        while let Some(index) = stack.pop() {
            if let Some(id) = self.settle_owner(index, session) {
                stack.extend(world.children(any(id)).map(|child| child.id().index()));
            }
        }
        // The world no longer lists the dead under their parents, so each line is walked upwards.
        let mut settled = BitSet::default();
        for at in 0..self.digest.dead.len() {
            let first = self.at(self.digest.dead[at]);
            let line = std::iter::successors(first, |node| self.node(node.parent?));
            let unsettled = line.take_while(|node| node.dead && settled.set(node.id.index(), true));
            stack.extend(unsettled.map(|node| node.id.index()));
            stack.drain(..).rev().for_each(|index| _ = self.settle_owner(index, session));
        }
    }

    /// Gives an entity its own owner or else its parent's, and gives its id if that is a change.
    fn settle_owner(&mut self, index: u32, session: &Session) -> Option<EntityId> {
        let &Node { id, parent, owner: old, .. } = self.at(index)?;
        let owner = session.owners.get(&id).copied().or_else(|| self.node(parent?)?.owner);
        self.nodes[index as usize].as_mut().filter(|_| owner != old)?.owner = owner;
        self.digest.first_owners.entry(index).or_insert(old);
        Some(id)
    }

    /// Forgets what the tick did, once every client has been told.
    pub(super) fn end_tick(&mut self, session: &mut Session) {
        let digest = &mut self.digest;
        for index in digest.dead.drain(..) {
            self.tags.remove(&index);
            if let Some((tick, Node { id, .. })) = self.tick.zip(self.nodes[index as usize]) {
                session.forget(id);
                self.held.push_back((tick, id));
            }
        }
        for &(index, _) in &digest.happenings {
            if let Some((_, newborn)) = &mut self.seats[index as usize] {
                *newborn = false;
            }
        }
        digest.begin(self.serials);
    }

    /// The tick of the oldest destroy whose id is still held.
    pub(super) fn oldest_held(&self) -> Option<u64> {
        self.held.front().map(|&(tick, _)| tick)
    }

    /// Frees the ids of the entities that were destroyed before `tick`.
    pub(super) fn release_before(&mut self, world: &mut World, tick: u64) {
        while let Some((_, id)) = self.held.pop_front_if(|&mut (destroyed, _)| destroyed < tick) {
            if let Some(seat) = self.nodes[id.index() as usize].take().and_then(|node| node.seat) {
                self.history.free_seat(seat);
            }
            extend::release(world, id);
        }
    }

    /// Runs `look` while rewound fields are as `client` drew them at `view`.
    pub(crate) fn rewind<S: Scope, R>(
        scope: &mut S,
        client: ClientId,
        view: ViewTime,
        look: impl FnOnce(&S) -> R,
    ) -> R {
        crate::game::overlay_rewound(scope, look, |mirror: &Self, id, row| {
            mirror.sample(id, client, view, row)
        })
    }

    fn sample(
        &self,
        id: EntityId,
        client: ClientId,
        view: ViewTime,
        mut out: RowMut<'_>,
    ) -> Option<()> {
        let (node, newest) = (self.node(id)?, self.tick?);
        let (seat, class) = (node.seat?, &self.catalog.classes[usize::from(node.class)]);
        if class.info.predicted && node.owner == Some(client) {
            // It drew this one in the present.
            return None;
        }
        let oldest = (newest + 1).saturating_sub(self.most_rewind).max(node.born).min(newest);
        let time = view.ticks().clamp(oldest as f64, newest as f64);
        let block = &self.history.blocks[seat.block as usize];
        let [from, to] = [time.floor(), time.ceil()]
            .map(|tick| block.values_from(tick as u64, seat.row.into()).next());
        let (from, to) = (from?, to?);
        out.assign(class.fields_of(to));
        if from.words.last() == to.words.last() && time.fract() > 0.0 {
            class.info.schema.root().blend(
                [from.words, to.words],
                time.fract() as f32,
                out.words,
                |_| true,
            );
        }
        Some(())
    }
}
