//! Decides which entities each client sees.
//!
//! A client sees what it owns. Anything else must pass its class's rule, and then be within the
//! radius, or if it has no position have no parent or one that the client sees. In place of that it
//! may ride what the client sees, or carry what the client owns.

mod class_rules;
mod grid;
mod last_look;
mod radius;
mod rides;
mod sight;
mod viewer;

use std::collections::BTreeMap;
use std::sync::MutexGuard;

use class_rules::ClassRules;
use entity_core::{EntityId, Scope, World, WorldBuilder, extend};
use grid::Grid;
use last_look::{LastLook, LastLooks};
use radius::Radius;
use rides::Ride;
pub(super) use sight::Views;
pub(crate) use sight::{Sight, sight};
pub(super) use viewer::Viewer;

use super::snapshot::{EntityRecord, EntityTable, Positions, Snapshot};
use crate::config::{Config, ConfigError, Point};
use crate::peer::ClientId;
use crate::session::{Session, untyped};
use crate::shared::Shared;
use crate::spans::stage;

/// An entity that comes into a client's view, or leaves it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Crossing {
    /// Those that leave sort first, so that the client never holds more than it should see.
    pub(super) enters: bool,
    serial: u64,
    pub(super) index: u32,
}

/// The positions of all entities and the game's rules, which every client's view is made from.
pub(super) struct Relevancy {
    /// Whether any class has a rule or a position. If not, every client sees everything.
    is_active: bool,
    /// Whether the game has set a view radius.
    has_radius: bool,
    classes: ClassRules,
    last_looks: Shared<Vec<LastLook>>,
    grid: Grid,
    radius: Radius,
    rides: Vec<Ride>,
    /// Working memory for new positions.
    moved: Vec<(u32, Point)>,
    /// The answers for one client's entities that follow their parents, so that a chain is walked once.
    followers: BTreeMap<u32, bool>,
}

impl Relevancy {
    /// Adds what it needs to a world that is not yet built.
    pub(super) fn install(builder: WorldBuilder, config: &Config) -> WorldBuilder {
        if config.has_views() { extend::on_dying(builder, last_look::take) } else { builder }
    }

    pub(super) fn new(world: &mut World, config: &Config) -> Result<Self, ConfigError> {
        let classes = ClassRules::new(world, config)?;
        let last_looks = Shared::new(Vec::new());
        world.insert_resource(LastLooks { classes: classes.clone(), taken: last_looks.clone() });
        let radius = f64::from(config.view_radius.unwrap_or(1.0));
        let reach = radius + f64::from(config.view_margin);
        Ok(Self {
            is_active: config.has_views(),
            has_radius: config.view_radius.is_some(),
            classes,
            last_looks,
            grid: Grid::new(reach),
            radius: Radius::new(radius, reach),
            rides: Vec::new(),
            moved: Vec::new(),
            followers: BTreeMap::new(),
        })
    }

    /// False if every client sees everything.
    pub(super) fn is_active(&self) -> bool {
        self.is_active
    }

    /// Takes in the tick's positions, and asks the rules. `viewers` are in the order of their ids.
    pub(super) fn begin_tick<'a>(
        &mut self,
        world: &mut World,
        snapshot: &Snapshot,
        viewers: impl Iterator<Item = (ClientId, MutexGuard<'a, Viewer>)>,
    ) {
        if !self.is_active {
            return;
        }
        stage!(server, "views");
        let (clients, mut viewers): (Vec<_>, Vec<_>) = viewers.unzip();
        let entities = snapshot.entities();
        self.update_positions(world, snapshot);
        self.use_last_looks(entities, &clients, &mut viewers);
        if clients.is_empty() {
            return;
        }
        rides::find(world, entities, &mut self.rides);
        for (class, rule) in self.classes.rules() {
            rule.judge_all(world, class, &clients, &mut |id, at, visible| {
                if entities.get(id).is_some() && viewers[at].accepted.set(id.index(), visible) {
                    viewers[at].to_check.push(id.index());
                }
            });
        }
        for (client, mut viewer) in clients.into_iter().zip(viewers) {
            let server = Session::get(world).and_then(Session::server);
            let viewpoint = server.and_then(|server| entities.get(server.viewpoint(client)?));
            let Some(viewpoint) = viewpoint else { continue };
            if let Some(position) = self.grid.position(viewpoint.id.index()) {
                viewer.centre = Some(position);
            } else if self.has_radius && !self.class_has_one(viewpoint.class()) {
                warn_of_no_position(world, viewpoint.id);
            }
        }
    }

    /// Takes the tick's dead off the grid, and out of the rules' verdicts.
    pub(super) fn end_tick<'a>(
        &mut self,
        snapshot: &Snapshot,
        viewers: impl Iterator<Item = (ClientId, MutexGuard<'a, Viewer>)>,
    ) {
        if !self.is_active {
            return;
        }
        let dead = snapshot.changes().dead();
        let on_grid = dead.iter().copied().filter(|&index| self.grid.position(index).is_some());
        self.radius.set_departed(on_grid);
        let mut judged = Vec::new();
        for record in dead.iter().filter_map(|&index| snapshot.entities().at(index)) {
            self.grid.remove(record.id.index());
            if self.classes.rule(record.class()).is_some() {
                judged.push(record.id.index());
            }
        }
        for (_, mut viewer) in viewers {
            viewer.leave_behind(dead);
            for &index in &judged {
                viewer.accepted.set(index, false);
            }
        }
    }

    /// Settles one client's view of the entities from before this tick, and lists those that enter
    /// or leave it in the order to tell it. A client that `is_joining` has every entity checked.
    pub(super) fn update_view(
        &mut self,
        world: &World,
        snapshot: &Snapshot,
        client: ClientId,
        viewer: &mut Viewer,
        is_joining: bool,
        crossings: &mut Vec<Crossing>,
    ) {
        let (entities, changes) = (snapshot.entities(), snapshot.changes());
        if self.is_active {
            self.followers.clear();
            self.radius.search(&self.grid, viewer);
            self.bring_along(entities, client, viewer);
            viewer.to_check.extend(changes.old_parents().keys());
            viewer.to_check.extend(changes.old_owners().keys());
            viewer.to_check.extend(changes.dead());
        }
        if is_joining {
            viewer.has_joined = true;
            viewer.to_check = (0..entities.index_count()).rev().collect();
        }
        crossings.clear();
        while let Some(index) = viewer.to_check.pop() {
            let Some(record) = entities.at(index).filter(|it| !changes.spawned(it)) else {
                continue;
            };
            if record.seat.is_some() {
                let is_known = viewer.knows(index);
                let is_too_late = record.is_dead && !is_known;
                if is_too_late || self.sees(entities, client, viewer, record) == is_known {
                    continue;
                }
                viewer.set_known(index, !is_known);
                crossings.push(Crossing { enters: !is_known, serial: record.serial, index });
            }
            if !is_joining {
                let children = world.children(untyped(record.id));
                viewer.to_check.extend(children.map(|child| child.id().index()));
            }
        }
        if is_joining {
            viewer.to_check.shrink_to_fit();
        }
        crossings.sort_unstable();
    }

    /// Finds what the client sees because of a ride, and has it check all that this may change.
    fn bring_along(&mut self, entities: &EntityTable, client: ClientId, viewer: &mut Viewer) {
        viewer.restart_brought_along(|index| {
            // A rider's end is seen by all who saw it ride.
            entities.at(index).is_some_and(|record| record.is_dead)
        });
        // The rides are in order, so a second round is needed only where they meet through parents.
        loop {
            let before = viewer.brought_along_count();
            self.bring_vehicles(entities, client, viewer);
            self.bring_riders(entities, client, viewer);
            let has_seats = self.rides.iter().any(|ride| self.follows_parent(&ride.vehicle));
            if !has_seats || viewer.brought_along_count() == before {
                break;
            }
        }
    }

    /// Brings what the client's entities ride, and what that rides or is a seat of.
    fn bring_vehicles(&mut self, entities: &EntityTable, client: ClientId, viewer: &mut Viewer) {
        for Ride { rider, vehicle } in self.rides.iter().rev() {
            if rider.owner != Some(client) && !viewer.is_carrier(rider.id.index()) {
                continue;
            }
            let mut next = Some(vehicle);
            while let Some(record) = next {
                viewer.bring_carrier(record.id.index());
                next = entities.parent_of(record).filter(|_| self.follows_parent(record));
            }
        }
        self.followers.clear();
    }

    fn bring_riders(&mut self, entities: &EntityTable, client: ClientId, viewer: &mut Viewer) {
        for at in 0..self.rides.len() {
            let Ride { rider, vehicle } = self.rides[at];
            if self.sees(entities, client, viewer, &vehicle) {
                viewer.bring_along(rider.id.index());
                // Its children may have been asked about already.
                self.followers.clear();
            }
        }
    }

    /// Whether an entity has no position, and is seen with a parent.
    fn follows_parent(&self, record: &EntityRecord) -> bool {
        record.parent.is_some() && !self.class_has_one(record.class())
    }

    /// Whether the rule of an entity's class hides it from the client.
    #[inline]
    fn is_refused(&self, viewer: &Viewer, record: &EntityRecord) -> bool {
        self.classes.rule(record.class()).is_some() && !viewer.accepted.contains(record.id.index())
    }

    /// Whether a rule hides one of the ancestors that an entity follows. A ride does not undo that.
    fn is_refused_with_family<'a>(
        &self,
        entities: &'a EntityTable,
        client: ClientId,
        viewer: &Viewer,
        mut record: &'a EntityRecord,
    ) -> bool {
        while self.follows_parent(record)
            && let Some(parent) = entities.parent_of(record)
            && parent.owner != Some(client)
        {
            if self.is_refused(viewer, parent) {
                return true;
            }
            record = parent;
        }
        false
    }

    /// Whether the client whose view was [updated](Self::update_view) last should see an entity.
    #[inline]
    pub(super) fn sees(
        &mut self,
        entities: &EntityTable,
        client: ClientId,
        viewer: &Viewer,
        record: &EntityRecord,
    ) -> bool {
        !self.is_active || self.ask_up_the_family(entities, client, viewer, record)
    }

    fn ask_up_the_family<'a>(
        &mut self,
        entities: &'a EntityTable,
        client: ClientId,
        viewer: &Viewer,
        mut record: &'a EntityRecord,
    ) -> bool {
        let mut followers = Vec::new();
        let answer = loop {
            if let Some(answer) = self.own_answer(entities, client, viewer, record) {
                break answer;
            }
            let Some(parent) = entities.parent_of(record) else { break true };
            if let Some(&answer) = self.followers.get(&record.id.index()) {
                break answer;
            }
            followers.push(record.id.index());
            record = parent;
        };
        self.followers.extend(followers.into_iter().map(|index| (index, answer)));
        answer
    }

    /// Whether the client sees an entity. `None` if that depends on its parent.
    #[inline]
    fn own_answer(
        &mut self,
        entities: &EntityTable,
        client: ClientId,
        viewer: &Viewer,
        record: &EntityRecord,
    ) -> Option<bool> {
        let index = record.id.index();
        if record.owner == Some(client) {
            return Some(true);
        }
        if self.is_refused(viewer, record) {
            return Some(false);
        }
        if viewer.is_brought_along(index) {
            return Some(!self.is_refused_with_family(entities, client, viewer, record));
        }
        if !self.class_has_one(record.class()) {
            return None;
        }
        Some(self.grid.position(index).is_some_and(|at| self.radius.contains(viewer, index, at)))
    }

    fn update_positions(&mut self, world: &World, snapshot: &Snapshot) {
        // Two short loops and not one long one, so that their cache misses overlap.
        for of_one_class in snapshot.changes().maybe_moved().chunk_by(|a, b| a.0 == b.0) {
            if let Some(locator) = self.classes.locator(of_one_class[0].0.index()) {
                locator.locate_each(world, of_one_class, &mut self.moved);
            }
        }
        for (index, point) in self.moved.drain(..) {
            self.grid.put(index, point);
        }
        // Nothing tracks which entities of a local class may have moved.
        for class in extend::classes(world).filter(|class| class.local) {
            let Some(locator) = self.classes.locator(class.id.index()) else { continue };
            locator.locate_all(world, class.id, &mut |id, point| {
                if snapshot.entities().get(id).is_some() {
                    self.grid.put(id.index(), point);
                }
            });
        }
    }

    fn use_last_looks(
        &mut self,
        entities: &EntityTable,
        clients: &[ClientId],
        viewers: &mut [MutexGuard<'_, Viewer>],
    ) {
        // One that died between ticks may still be alive in the snapshot, and then its look waits.
        let is_due = |look: &mut LastLook| entities.at(look.index).is_some_and(|it| it.is_dead);
        for look in self.last_looks.borrow().extract_if(.., is_due) {
            if let Some(position) = look.position {
                self.grid.put(look.index, position);
            }
            for (client, visible) in look.verdicts {
                if let Ok(at) = clients.binary_search(&client) {
                    viewers[at].accepted.set(look.index, visible);
                }
            }
        }
    }
}

fn warn_of_no_position(world: &mut World, viewpoint: EntityId) {
    let Some(class) = extend::class_of(world, viewpoint).map(|class| class.name) else { return };
    let text = format_args!(
        "a `{class}` is a client's viewpoint but has no position, so that client's view does not \
         follow it: add `Config::position::<{class}>`, or pass `set_viewpoint` an entity that has one"
    );
    extend::warn_once(world, "set_viewpoint position", class, text);
}

impl Positions for Relevancy {
    fn any(&self) -> bool {
        self.is_active
    }

    #[inline]
    fn class_has_one(&self, class: usize) -> bool {
        self.classes.locator(class).is_some()
    }

    fn locality(&self, world: &World, class: usize, id: EntityId) -> Option<u64> {
        Some(self.grid.locality(self.classes.locator(class)?.locate(world, id)?))
    }
}
