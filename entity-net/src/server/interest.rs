//! Decides which entities each client sees.
//!
//! A client sees what it owns. Anything else must pass its class's rule, and then be within the
//! radius, or if it has no position have no parent or one that the client sees.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::Arc;

use entity_core::{
    AnyEntity, ClassId, Ctx, Entity, EntityId, EntityRef, Scope, World, WorldBuilder, extend,
};

use super::grid::{Grid, Point, distance_squared};
use super::mirror::{Mirror, Node};
use super::remote::Remote;
use crate::bit_set::BitSet;
use crate::config::ForClass;
use crate::game::Session;
use crate::{ClientId, Config, ConfigError};

type Verdict<'a> = &'a mut dyn FnMut(EntityId, usize, bool);

/// A game's own rule for one class.
pub(crate) trait Rule: Send + Sync {
    /// Gives a verdict for each entity of the class and each of `clients`, by its place.
    fn judge_all(&self, world: &mut World, clients: &[ClientId], verdict: Verdict<'_>);
    /// The same for `ctx.me()` alone.
    fn judge(&self, ctx: &mut Ctx<'_, dyn AnyEntity>, clients: &[ClientId], verdict: Verdict<'_>);
}

/// Finds where the entities of one class are.
pub(crate) trait Locator: Send + Sync {
    fn locate(&self, world: &World, id: EntityId) -> Option<Point>;
    fn locate_me(&self, ctx: &Ctx<'_, dyn AnyEntity>) -> Option<Point>;
    fn locate_each(
        &self,
        world: &World,
        ids: &[(ClassId, EntityId)],
        found: &mut Vec<(u32, Point)>,
    );
    fn locate_all(&self, world: &World, found: &mut dyn FnMut(EntityId, Point));
}

struct Of<T, F>(F, PhantomData<fn(&T)>);

impl<T: Entity, F: Fn(&T, &Ctx<'_, T>, ClientId) -> bool> Of<T, F> {
    fn ask(&self, entity: &T, ctx: &Ctx<'_, T>, clients: &[ClientId], verdict: Verdict<'_>) {
        for (place, &client) in clients.iter().enumerate() {
            verdict(ctx.me().id(), place, self.0(entity, ctx, client));
        }
    }
}

impl<T: Entity, F: Fn(&T, &Ctx<'_, T>, ClientId) -> bool + Send + Sync> Rule for Of<T, F> {
    fn judge_all(&self, world: &mut World, clients: &[ClientId], verdict: Verdict<'_>) {
        world.for_each::<T>(|entity, ctx| self.ask(entity, ctx, clients, verdict));
    }

    fn judge(&self, ctx: &mut Ctx<'_, dyn AnyEntity>, clients: &[ClientId], verdict: Verdict<'_>) {
        ctx.with(EntityRef::<T>::from_id(ctx.me().id()), |entity, ctx| {
            self.ask(entity, ctx, clients, verdict)
        });
    }
}

impl<T: Entity, F: Fn(&T) -> Point + Send + Sync> Locator for Of<T, F> {
    fn locate(&self, world: &World, id: EntityId) -> Option<Point> {
        world.get(EntityRef::<T>::from_id(id)).map(&self.0)
    }

    fn locate_me(&self, ctx: &Ctx<'_, dyn AnyEntity>) -> Option<Point> {
        ctx.get(EntityRef::<T>::from_id(ctx.me().id())).map(&self.0)
    }

    fn locate_each(
        &self,
        world: &World,
        ids: &[(ClassId, EntityId)],
        found: &mut Vec<(u32, Point)>,
    ) {
        let lookup = world.lookup::<T>();
        let locate = |id: EntityId| Some((id.index(), self.0(lookup.get(EntityRef::from_id(id))?)));
        found.extend(ids.iter().filter_map(|&(_, id)| locate(id)));
    }

    fn locate_all(&self, world: &World, found: &mut dyn FnMut(EntityId, Point)) {
        world.iter::<T>().for_each(|(entity, it)| found(entity.id(), self.0(it)));
    }
}

pub(crate) fn rule<T: Entity>(
    rule: impl Fn(&T, &Ctx<'_, T>, ClientId) -> bool + Send + Sync + 'static,
) -> Arc<dyn Rule> {
    Arc::new(Of(rule, PhantomData))
}

pub(crate) fn locator<T: Entity>(
    position: impl Fn(&T) -> Point + Send + Sync + 'static,
) -> Arc<dyn Locator> {
    Arc::new(Of(position, PhantomData))
}

/// The rule and the locator of each class, by its index.
#[derive(Clone)]
struct Judges {
    rules: Arc<[Option<Arc<dyn Rule>>]>,
    locators: Arc<[Option<Arc<dyn Locator>>]>,
}

/// The last look at each entity that died in this tick, since none can be taken at its end. It is a
/// resource of the world.
struct LastLooks {
    judges: Judges,
    positions: Vec<(u32, Point)>,
    verdicts: Vec<(u32, ClientId, bool)>,
}

fn take_last_look(ctx: &mut Ctx<'_, dyn AnyEntity>) {
    let id = ctx.me().id();
    let Some(class) = extend::class_of(ctx, id).map(|class| class.id.index()) else { return };
    ctx.with_resource(|looks: &mut LastLooks, ctx| {
        let position =
            looks.judges.locators[class].as_ref().and_then(|locator| locator.locate_me(ctx));
        looks.positions.extend(position.map(|point| (id.index(), point)));
        if let Some(rule) = &looks.judges.rules[class] {
            let clients: Vec<_> = Session::of(ctx).present.iter().copied().collect();
            rule.judge(ctx, &clients, &mut |_, at, visible| {
                looks.verdicts.push((id.index(), clients[at], visible))
            });
        }
    });
}

/// One client's part of interest.
#[derive(Debug, Default)]
pub(super) struct Sight {
    centre: Option<Point>,
    /// The entities that were within the radius at the last tick.
    near: Vec<u32>,
    /// The entities that their class's rule has accepted.
    accepted: BitSet,
    /// The entities that it may have begun or ceased to see.
    pub(super) doubtful: Vec<u32>,
}

pub(super) struct Interest {
    judges: Judges,
    /// Whether any class has a rule or a position. If not, every client sees everything.
    pub(super) active: bool,
    grid: Grid,
    /// How near an entity must come to be seen, squared.
    inner: f32,
    /// How far it must go to be lost, squared.
    outer: f32,
    moved: Vec<(u32, Point)>,
    marks: BitSet,
    /// What a search found within the margin, and whether it is within the radius.
    found: Vec<(u32, bool)>,
    near: Vec<u32>,
    /// What died in the last tick. The next holder of its id must not count as having been near.
    departed: Vec<u32>,
    /// The answers for one client's entities that follow their parents, so that a chain is walked once.
    followers: BTreeMap<u32, bool>,
}

impl Interest {
    pub(super) fn install(builder: WorldBuilder, config: &Config) -> WorldBuilder {
        match config.rules.is_empty() && config.locators.is_empty() {
            true => builder,
            false => extend::on_dying(builder, take_last_look),
        }
    }

    pub(super) fn new(world: &mut World, config: &Config) -> Result<Self, ConfigError> {
        let judges = Judges {
            rules: ForClass::by_class(&config.rules, world)?.into(),
            locators: ForClass::by_class(&config.locators, world)?.into(),
        };
        world.insert_resource(LastLooks {
            judges: judges.clone(),
            positions: Vec::new(),
            verdicts: Vec::new(),
        });
        let radius = config.view_radius.unwrap_or(1.0);
        Ok(Self {
            judges,
            active: !(config.rules.is_empty() && config.locators.is_empty()),
            grid: Grid::new(radius + config.view_margin),
            inner: radius.powi(2),
            outer: (radius + config.view_margin).powi(2),
            moved: Vec::new(),
            marks: BitSet::default(),
            found: Vec::new(),
            near: Vec::new(),
            departed: Vec::new(),
            followers: BTreeMap::new(),
        })
    }

    #[inline]
    pub(super) fn is_positioned(&self, class: usize) -> bool {
        self.judges.locators[class].is_some()
    }

    /// See [`Grid::locality`]. `None` if the entity has no position.
    pub(super) fn locality(&self, world: &World, class: usize, id: EntityId) -> Option<u64> {
        Some(self.grid.locality(self.judges.locators[class].as_ref()?.locate(world, id)?))
    }

    /// Takes in the tick's positions, and asks the rules.
    pub(super) fn update(
        &mut self,
        world: &mut World,
        mirror: &Mirror,
        remotes: &mut BTreeMap<ClientId, Remote>,
    ) {
        // Two short loops and not one long one, so that their cache misses overlap.
        for touched in mirror.digest.touched.chunk_by(|a, b| a.0 == b.0) {
            if let Some(locator) = &self.judges.locators[touched[0].0.index()] {
                locator.locate_each(world, touched, &mut self.moved);
            }
        }
        self.moved.drain(..).for_each(|(index, point)| self.grid.put(index, point));
        // Nothing tracks which entities of a local class were touched.
        for (class, locator) in extend::classes(world).zip(&*self.judges.locators) {
            let Some(locator) = locator.as_ref().filter(|_| class.local) else { continue };
            locator.locate_all(world, &mut |id, point| {
                if mirror.node(id).is_some() {
                    self.grid.put(id.index(), point);
                }
            });
        }
        if let Some(looks) = world.resource_mut::<LastLooks>() {
            // One that died while the world is paused is not in the mirror's past yet.
            let is_dead = |index: u32| mirror.at(index).is_some_and(|node| node.dead);
            for (index, point) in looks.positions.extract_if(.., |look| is_dead(look.0)) {
                self.grid.put(index, point);
            }
            for (index, client, visible) in looks.verdicts.extract_if(.., |look| is_dead(look.0)) {
                if let Some(remote) = remotes.get_mut(&client) {
                    remote.sight.accepted.set(index, visible);
                }
            }
        }
        let (clients, mut sights): (Vec<_>, Vec<_>) =
            remotes.iter_mut().map(|(&id, remote)| (id, &mut remote.sight)).unzip();
        for rule in self.judges.rules.iter().flatten().filter(|_| !clients.is_empty()) {
            rule.judge_all(world, &clients, &mut |id, place, visible| {
                if mirror.node(id).is_some() && sights[place].accepted.set(id.index(), visible) {
                    sights[place].doubtful.push(id.index());
                }
            });
        }
        let viewpoints = &Session::of(world).viewpoints;
        for (client, sight) in clients.iter().zip(sights) {
            let viewpoint = viewpoints.get(client).and_then(|&id| mirror.node(id));
            sight.centre =
                viewpoint.and_then(|node| self.grid.position(node.id.index())).or(sight.centre);
        }
    }

    /// Takes the dead off the grid, and out of the rules' verdicts.
    pub(super) fn end_tick(&mut self, mirror: &Mirror, remotes: &mut BTreeMap<ClientId, Remote>) {
        self.departed.clear();
        for &index in &mirror.digest.dead {
            self.departed.extend(self.grid.position(index).map(|_| index));
            self.grid.remove(index);
            if mirror
                .at(index)
                .is_some_and(|node| self.judges.rules[usize::from(node.class)].is_some())
            {
                remotes.values_mut().for_each(|remote| _ = remote.sight.accepted.set(index, false));
            }
        }
    }

    /// Starts on one client: adds what has crossed its radius to its doubtful entities.
    pub(super) fn look_around(&mut self, sight: &mut Sight) {
        self.followers.clear();
        let Some(centre) = sight.centre else { return };
        let (inner, outer) = (self.inner, self.outer);
        let mut found = 0;
        for list in self.grid.around(centre) {
            self.found.resize(self.found.len().max(found + list.len()), (0, false));
            // With no branch, since whether a point is inside cannot be predicted.
            for &(index, point) in list {
                let distance = distance_squared(point, centre);
                self.found[found] = (index, distance <= inner);
                found += usize::from(distance <= outer);
            }
        }
        sight.near.iter().for_each(|&index| _ = self.marks.set(index, true));
        self.departed.iter().for_each(|&index| _ = self.marks.set(index, false));
        self.near.clear();
        for &(index, is_inside) in &self.found[..found] {
            let was_near = self.marks.set(index, false);
            if was_near || is_inside {
                self.near.push(index);
                sight.doubtful.extend((!was_near).then_some(index));
            }
        }
        sight.doubtful.extend(sight.near.iter().filter(|&&index| self.marks.set(index, false)));
        sight.near.clone_from(&self.near);
    }

    /// Whether the client that [`look_around`](Self::look_around) started on should see an entity.
    #[inline]
    pub(super) fn sees(
        &mut self,
        mirror: &Mirror,
        client: (ClientId, &Sight),
        node: &Node,
    ) -> bool {
        !self.active || self.decide(mirror, client, node)
    }

    fn decide(
        &mut self,
        mirror: &Mirror,
        (client, sight): (ClientId, &Sight),
        node: &Node,
    ) -> bool {
        let (mut node, mut chain) = (*node, Vec::new());
        let answer = loop {
            let (index, class) = (node.id.index(), usize::from(node.class));
            if node.owner == Some(client) {
                break true;
            } else if self.judges.rules[class].is_some() && !sight.accepted.contains(index) {
                break false;
            } else if self.is_positioned(class) {
                let ends = self.grid.position(index).zip(sight.centre);
                let distance =
                    ends.map_or(f32::NAN, |(point, centre)| distance_squared(point, centre));
                break distance <= self.inner
                    || (distance <= self.outer && sight.near.contains(&index));
            }
            let Some(parent) = node.parent.and_then(|parent| mirror.node(parent)) else {
                break true;
            };
            if let Some(&answer) = self.followers.get(&index) {
                break answer;
            }
            chain.push(index);
            node = *parent;
        };
        self.followers.extend(chain.into_iter().map(|index| (index, answer)));
        answer
    }
}
