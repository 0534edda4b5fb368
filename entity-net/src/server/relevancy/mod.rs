//! Decides which entities each client sees.
//!
//! A client sees what it owns. Anything else must pass its class's rule, and then be within the
//! radius, or if it has no position have no parent or one that the client sees. In place of that it
//! may ride what the client sees, or carry what the client owns.

mod class_rules;
mod followers;
mod grid;
mod last_look;
mod lookout;
mod radius;
mod rides;
mod sight;
mod verdicts;
mod viewer;

use class_rules::ClassRules;
use entity_core::{EntityId, Scope, World, WorldBuilder, extend};
use grid::Grid;
use last_look::{LastLook, LastLooks};
pub(super) use lookout::{Crossing, Lookout, LookoutMemory};
use radius::Radius;
use rides::Ride;
pub(super) use sight::Views;
pub(crate) use sight::{Sight, sight};
use verdicts::Verdicts;
pub(super) use viewer::Viewer;

use super::clients::Clients;
use super::snapshot::{EntityRecord, EntityTable, Positions, Snapshot};
use crate::config::{Config, ConfigError, Point};
use crate::peer::ClientId;
use crate::session::Session;
use crate::shared::Shared;
use crate::spans::stage;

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
    /// Working memory, for new positions and for the rules.
    moved: Vec<(u32, Point)>,
    verdicts: Verdicts,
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
            verdicts: Verdicts::default(),
        })
    }

    /// False if every client sees everything.
    pub(super) fn is_active(&self) -> bool {
        self.is_active
    }

    /// Takes in the tick's positions, and asks the rules.
    pub(super) fn begin_tick(&mut self, world: &mut World, snapshot: &Snapshot, clients: &Clients) {
        if !self.is_active {
            return;
        }
        stage!(server, "views");
        let entities = snapshot.entities();
        self.update_positions(world, snapshot);
        self.use_last_looks(entities, clients);
        if clients.ids().next().is_none() {
            return;
        }
        rides::find(world, entities, &mut self.rides);
        self.verdicts.take(world, &self.classes, entities, clients);
        for (client, mut viewer) in clients.viewers() {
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
    pub(super) fn end_tick(&mut self, snapshot: &Snapshot, clients: &Clients) {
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
        for (_, mut viewer) in clients.viewers() {
            viewer.leave_behind(dead);
            for &index in &judged {
                viewer.accepted.set(index, false);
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

    fn use_last_looks(&mut self, entities: &EntityTable, clients: &Clients) {
        // One that died between ticks may still be alive in the snapshot, and then its look waits.
        let is_due = |look: &mut LastLook| entities.at(look.index).is_some_and(|it| it.is_dead);
        for look in self.last_looks.borrow().extract_if(.., is_due) {
            if let Some(position) = look.position {
                self.grid.put(look.index, position);
            }
            for (client, visible) in look.verdicts {
                if let Some(client) = clients.get(client) {
                    client.viewer.borrow().accepted.set(look.index, visible);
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
