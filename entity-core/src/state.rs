//! All that a hook can reach. `World` and `Ctx` are both thin wrappers around it.

use std::sync::Arc;

use crate::changes::Changes;
use crate::class::{ClassInfo, Registry};
use crate::events::Events;
use crate::family::Family;
use crate::interpolation::Interpolation;
use crate::journal::Journal;
use crate::lifecycle::{Lifecycle, TaskQueue};
use crate::prediction::Prediction;
use crate::resources::Resources;
use crate::riding::Rides;
use crate::schedule::Clock;
use crate::storage::{ClassTable, DirtyReader, Entities, Place};
use crate::tag::Tags;
use crate::timer::Deadlines;
use crate::warnings::Warnings;
use crate::{ClassId, EntityId, ForkError, Kind, Side};

/// The state of a world, apart from its schedule.
///
/// Each component keeps its fields private to its own module. An operation that runs hooks or spans
/// components is a method of `Core`, written in the module whose invariant it keeps.
#[expect(missing_debug_implementations, reason = "it cannot be named outside this crate")]
pub struct Core {
    // Fixed when the world is built.
    side: Side,
    pub(crate) registry: Arc<Registry>,

    // What changes as the world runs.
    pub(crate) entities: Entities,
    pub(crate) tasks: TaskQueue,
    pub(crate) lifecycle: Lifecycle,
    pub(crate) changes: Changes,
    pub(crate) clock: Clock,
    pub(crate) deadlines: Deadlines,
    pub(crate) family: Family,
    pub(crate) tags: Tags,
    pub(crate) events: Events,
    pub(crate) resources: Resources,
    pub(crate) interpolation: Interpolation,
    pub(crate) rides: Rides,
    pub(crate) warnings: Warnings,

    /// Kept only once an extension, such as a server, asks for it.
    pub(crate) journal: Option<Journal>,
    /// Empty except on a client that predicts.
    pub(crate) prediction: Prediction,
}

/// What a builder decides about a [`Core`].
pub(crate) struct CoreSetup {
    pub(crate) side: Side,
    pub(crate) registry: Arc<Registry>,
    pub(crate) clock: Clock,
    pub(crate) resources: Resources,
    pub(crate) entity_limit: u32,
    /// The index of the runner that moves the interpolated fields.
    pub(crate) interpolated_runner: usize,
}

impl Core {
    /// A world with no entities.
    pub(crate) fn new(setup: CoreSetup) -> Self {
        let mut tables = Vec::new();
        for class in setup.registry.classes() {
            let mut table = ClassTable::new(class.info().id, class.new_column());
            if class.has_change_hooks() {
                table.track_dirty_for(DirtyReader::ChangeHooks);
            }
            if !class.timer_hooks().is_empty() {
                table.track_dirty_for(DirtyReader::Timers);
            }
            tables.push(table);
        }
        Self {
            side: setup.side,
            entities: Entities::new(tables, setup.side, setup.entity_limit),
            tasks: TaskQueue::default(),
            lifecycle: Lifecycle::default(),
            changes: Changes::new(&setup.registry),
            clock: setup.clock,
            deadlines: Deadlines::new(&setup.registry),
            family: Family::default(),
            tags: Tags::default(),
            events: Events::new(),
            resources: setup.resources,
            interpolation: Interpolation::new(setup.interpolated_runner),
            rides: Rides::default(),
            warnings: Warnings::default(),
            journal: None,
            prediction: Prediction::default(),
            registry: setup.registry,
        }
    }

    /// A copy of a world that has no network, and no task waiting.
    pub(crate) fn fork(&self) -> Result<Self, ForkError> {
        let class_of = |id| self.class_info(self.entities[id].class()).name;
        Ok(Self {
            side: self.side,
            registry: Arc::clone(&self.registry),
            entities: self.entities.fork(|table| self.registry.class(table.class()).fork(table))?,
            tasks: TaskQueue::default(),
            lifecycle: self.lifecycle.clone(),
            changes: self.changes.clone(),
            deadlines: self.deadlines.clone(),
            clock: self.clock.clone(),
            family: self.family.clone(),
            tags: self.tags.clone(),
            events: self.events.fork(class_of)?,
            resources: self.resources.fork()?,
            interpolation: self.interpolation.clone(),
            rides: Rides::default(),
            warnings: self.warnings.clone(),
            journal: None,
            prediction: self.prediction.clone(),
        })
    }

    /// Whether this world follows a server, or is one.
    pub(crate) fn is_networked(&self) -> bool {
        self.side == Side::Client || self.journal.is_some()
    }

    #[inline]
    pub(crate) fn side(&self) -> Side {
        self.side
    }

    #[inline]
    pub(crate) fn class_info(&self, class: ClassId) -> &ClassInfo {
        self.registry.class(class).info()
    }

    /// Where an entity is, while it can be read. The place has the id that the entity has now,
    /// which for a confirmed predicted spawn may not be the one that was asked for.
    #[inline]
    pub(crate) fn place(&self, id: EntityId) -> Option<Place> {
        self.entities.slots().place(id, |id| self.prediction.server_id_of(id))
    }

    /// [`place`](Self::place), unless the entity is doomed.
    #[inline]
    pub(crate) fn living_place(&self, id: EntityId) -> Option<Place> {
        self.place(id).filter(|place| !self.entities[place.id].is_doomed())
    }

    /// The living entities of a kind, oldest first.
    pub(crate) fn creation_order<K: Kind + ?Sized>(&self) -> Vec<EntityId> {
        let mut ids = Vec::new();
        for table in self.entities.tables() {
            if K::kind_includes(self, table.class()) {
                ids.extend(table.living_ids());
            }
        }
        ids.sort_by_key(|&id| self.entities.serial(id));
        ids
    }

    /// Closes the gaps in each column that has many, and in all else that is kept by cell. No
    /// entity may be doomed or lent.
    pub(crate) fn compact(&mut self) {
        for class in self.registry.classes() {
            let class = class.info().id;
            let table = self.entities.table(class);
            if table.needs_compaction() {
                let keep = |cell| table.living_id_at(cell).is_some();
                self.interpolation.retain(class, keep);
                self.changes.retain(class, keep);
                self.entities.compact(class);
            }
        }
    }
}
