//! Works out, slowly and plainly, what each client must be told and what it may hold.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use entity_core::prelude::*;
use entity_net::prelude::*;

use super::actors::{Actor, Diary, Entry, Event, MARGIN, RADIUS, Ref, Stance, To, Values};

/// An entity at the end of a tick, or as it died.
#[derive(Clone, Debug, Default)]
struct Fact {
    serial: usize,
    class: &'static str,
    values: Values,
    stance: Stance,
    parent: Option<Ref>,
    owner: Option<ClientId>,
}

/// One client, as the model has it.
#[derive(Default)]
pub struct Viewer {
    pub viewpoint: Option<Ref>,
    pub hidden_cargo: BTreeSet<Ref>,
    centre: Option<[f32; 2]>,
    /// What has come within the radius, and has not passed the margin since.
    near: BTreeSet<Ref>,
    in_view: BTreeSet<Ref>,
    /// The events that it has yet to run, each with its tick.
    owed: VecDeque<(u64, Ref, Event)>,
    /// What it may hold of each entity from which tick on, without what it has moved past.
    allowed: BTreeMap<Ref, VecDeque<(u64, Values)>>,
    constructed: BTreeSet<Ref>,
}

#[derive(Default)]
pub struct Model {
    pub has_views: bool,
    pub own_owners: BTreeMap<Ref, ClientId>,
    /// What has outlived its owner, with the parent whose owner it therefore does not take, or `None`
    /// if it was left with another player and takes no parent's.
    pub left_behind: BTreeMap<Ref, Option<Ref>>,
    pub viewers: BTreeMap<ClientId, Viewer>,
    facts: BTreeMap<Ref, Fact>,
    spawns: usize,
}

pub fn actor(entity: EntityRef) -> Ref {
    EntityRef::from_id(entity.id())
}

impl Model {
    pub fn note_spawn(&mut self, entity: Ref, class: &'static str) {
        self.spawns += 1;
        self.facts.insert(entity, Fact { serial: self.spawns, class, ..Fact::default() });
    }

    /// Takes in the tick that the server has just run, and its `diary`.
    pub fn follow(&mut self, server: &World, diary: &[Entry]) {
        let dead = || diary.iter().filter(|entry| matches!(entry.event, Event::Destroyed(_)));
        let living = server.iter::<dyn Actor>();
        let states = living.map(|(id, it)| (id, it.values(), it.stance(), server.parent(id)));
        let last_states = dead().map(|it| (it.entity, it.values.clone(), it.stance, it.parent));
        for (entity, values, stance, parent) in states.chain(last_states) {
            let fact = self.facts.get_mut(&entity).unwrap();
            (fact.values, fact.stance, fact.parent) = (values, stance, parent.map(actor));
        }
        let mut handovers = Vec::new();
        for entity in self.facts.keys().copied().collect::<Vec<_>>() {
            let owner = self.owner_of(entity);
            if std::mem::replace(&mut self.facts.get_mut(&entity).unwrap().owner, owner) != owner {
                handovers.push(entity);
            }
        }
        handovers.sort_by_key(|entity| entity.id().index());

        let mut viewers = std::mem::take(&mut self.viewers);
        for (&client, viewer) in &mut viewers {
            let viewpoint = viewer.viewpoint.and_then(|entity| self.facts.get(&entity));
            viewer.centre = viewpoint.map(|fact| fact.stance.position).or(viewer.centre);
            if server.clients().any(|joined| joined == client) {
                self.tell((client, viewer), server, diary, &handovers);
            }
        }
        self.viewers = viewers;
        dead().for_each(|entry| _ = self.facts.remove(&entry.entity));
    }

    fn owner_of(&self, entity: Ref) -> Option<ClientId> {
        self.owner_by(entity, &|entity| self.facts[&entity].parent)
    }

    /// An entity's owner in the family that `parent_of` gives.
    pub fn owner_by(
        &self,
        entity: Ref,
        parent_of: &dyn Fn(Ref) -> Option<Ref>,
    ) -> Option<ClientId> {
        let parent = parent_of(entity).filter(|&parent| match self.left_behind.get(&entity) {
            Some(barred) => barred.is_some_and(|barred| barred != parent),
            None => true,
        });
        self.own_owners.get(&entity).copied().or_else(|| self.owner_by(parent?, parent_of))
    }

    fn lineage(&self, entity: Ref) -> impl Iterator<Item = Ref> {
        std::iter::successors(Some(entity), |entity| self.facts[entity].parent)
    }

    fn sees(&self, client: ClientId, viewer: &Viewer, entity: Ref) -> bool {
        let verdict = |entity| {
            let Fact { class, stance, owner, .. } = self.facts[&entity];
            if !self.has_views || owner == Some(client) {
                Some(true)
            } else if class != "Mote" && stance.shuns(client) {
                Some(false)
            } else {
                (class == "Unit").then(|| viewer.near.contains(&entity))
            }
        };
        self.lineage(entity).find_map(verdict).unwrap_or(true)
    }

    fn tell(
        &self,
        (client, viewer): (ClientId, &mut Viewer),
        server: &World,
        diary: &[Entry],
        handovers: &[Ref],
    ) {
        let tick = server.tick() - 1;
        for (&entity, Fact { stance: Stance { position: [x, y], .. }, .. }) in &self.facts {
            let reach = if viewer.near.remove(&entity) { RADIUS + MARGIN } else { RADIUS };
            let within = |[cx, cy]: [f32; 2]| (x - cx).powi(2) + (y - cy).powi(2) <= reach * reach;
            viewer.near.extend(viewer.centre.is_some_and(within).then_some(entity));
        }
        let mut seen: Vec<Ref> = self.facts.keys().copied().collect();
        seen.retain(|&entity| self.sees(client, viewer, entity));
        seen.sort_by_key(|entity| self.facts[entity].serial);
        for entity in &seen {
            let fact = &self.facts[entity];
            let cargo_hidden = viewer.hidden_cargo.contains(entity);
            let values = fact.values.seen(fact.owner == Some(client), cargo_hidden);
            let allowed = viewer.allowed.entry(*entity).or_default();
            if allowed.back().is_none_or(|(_, last)| *last != values) {
                allowed.push_back((tick, values));
            }
        }

        let mut events = Vec::new();
        let mut left: Vec<Ref> = viewer.in_view.extract_if(.., |it| !seen.contains(it)).collect();
        left.sort_by_key(|entity| self.facts[entity].serial);
        events.extend(left.iter().map(|&it| (it, Event::Destroyed(DestroyReason::OutOfView))));
        let handovers = handovers.iter().filter(|entity| viewer.in_view.contains(entity));
        let handovers: Vec<_> =
            handovers.map(|it| (*it, Event::Owner(self.facts[it].owner))).collect();
        for &entity in &seen {
            let newborn =
                diary.iter().any(|it| (it.entity, it.event) == (entity, Event::Constructed));
            if !newborn && server.is_alive(entity) && viewer.in_view.insert(entity) {
                events.push((entity, Event::Constructed));
            }
        }
        events.extend(handovers);
        for &Entry { entity, mut event, owner, .. } in diary {
            let is_told = match &mut event {
                Event::Constructed => seen.contains(&entity) && viewer.in_view.insert(entity),
                Event::Destroyed(_) => viewer.in_view.remove(&entity),
                Event::Rpc { to, parent, .. } => {
                    parent.take_if(|parent| !viewer.in_view.contains(&actor(*parent)));
                    let mine = if owner == Some(client) { To::Owner } else { To::Others };
                    viewer.in_view.contains(&entity) && [To::All, mine].contains(to)
                }
                Event::Owner(_) => false,
            };
            events.extend(is_told.then_some((entity, event)));
        }
        viewer.owed.extend(events.into_iter().map(|(entity, event)| (tick, entity, event)));
    }
}

impl Viewer {
    pub fn sees(&self, entity: Ref) -> bool {
        self.in_view.contains(&entity)
    }

    /// Checks the hooks that the client has run since the last call, and what it holds now.
    pub fn check(&mut self, client: &mut World) {
        for Entry { tick, entity, event, values, .. } in take_diary(client) {
            assert_eq!(Some((tick, entity, event)), self.owed.pop_front());
            self.note_lifetime(entity, event);
            if event == Event::Destroyed(DestroyReason::OutOfView) {
                self.check_values(entity, &values, 0, tick);
            } else {
                self.check_values(entity, &values, tick, client.applied_tick().unwrap());
            }
        }
        assert_eq!(client.iter::<dyn Actor>().count(), self.constructed.len());
        for (entity, actor) in client.iter::<dyn Actor>() {
            self.check_values(entity, &actor.values(), 0, client.applied_tick().unwrap());
        }
    }

    /// They must be one tick's, from `oldest` to `newest`, and no older than at the last check.
    fn check_values(&mut self, entity: Ref, held: &Values, oldest: u64, newest: u64) {
        let allowed = self.allowed.get_mut(&entity).unwrap();
        let first = allowed.iter().rposition(|&(tick, _)| tick <= oldest).unwrap_or(0);
        let fits = |(tick, values): &(u64, Values)| *tick <= newest && values == held;
        let Some(skipped) = allowed.range(first..).position(fits) else {
            panic!(
                "{entity:?} holds {held:?} for {oldest}..={newest}, which is not in {allowed:?}"
            );
        };
        allowed.drain(..first + skipped);
    }

    pub fn has_caught_up(&self, client: &World) -> bool {
        let is_last = |(entity, actor): (Ref, &(dyn Actor + 'static))| {
            self.allowed[&entity].back().unwrap().1 == actor.values()
        };
        self.owed.is_empty() && client.iter::<dyn Actor>().all(is_last)
    }

    /// Checks the family, owners and tags of a client that has caught up.
    pub fn check_relations(&self, client: &World, server: &World) {
        assert_eq!(self.constructed, self.in_view);
        let in_view = |&entity: &EntityRef| self.in_view.contains(&actor(entity));
        for &entity in &self.in_view {
            assert_eq!(client.parent(entity), server.parent(entity).filter(in_view));
            let children: BTreeSet<_> = client.children(entity).collect();
            assert_eq!(children, server.children(entity).filter(in_view).collect());
            assert_eq!(client.owner(entity), server.owner(entity));
            assert_eq!(client.tag(entity), server.tag(entity));
        }
    }

    /// What its user's next connection starts with.
    pub fn successor(&self) -> Self {
        let Self { viewpoint, centre, .. } = *self;
        Self { viewpoint, centre, hidden_cargo: self.hidden_cargo.clone(), ..Self::default() }
    }

    /// Takes the hooks that a client ran for the server's ticks, in the frame that ended it.
    pub fn check_last_frame(&mut self, client: &mut World) {
        let diary = &mut client.resource_mut::<Diary>().unwrap().0;
        let ran = diary.iter().zip(&self.owed);
        let ran = ran.take_while(|&(it, owed)| (it.tick, it.entity, it.event) == *owed).count();
        for Entry { entity, event, .. } in diary.drain(..ran) {
            self.note_lifetime(entity, event);
        }
    }

    fn note_lifetime(&mut self, entity: Ref, event: Event) {
        match event {
            Event::Constructed => assert!(self.constructed.insert(entity)),
            Event::Destroyed(_) => assert!(self.constructed.remove(&entity)),
            _ => {}
        }
    }

    /// Checks that a client that has left destroyed all that it had, once.
    pub fn check_farewell(&mut self, client: &mut World) {
        for Entry { entity, event, .. } in take_diary(client) {
            assert_eq!(event, Event::Destroyed(DestroyReason::Disconnected));
            assert!(self.constructed.remove(&entity));
        }
        assert_eq!(self.constructed, BTreeSet::new());
    }
}

pub fn take_diary(world: &mut World) -> Vec<Entry> {
    std::mem::take(&mut world.resource_mut::<Diary>().unwrap().0)
}
