//! Copies of the predicted entities, and of what else a client steps.

use std::collections::BTreeMap;

use entity_core::extend::{self, Records, RollbackFields};
use entity_core::inspect::{Field, Role, Value};
use entity_core::{EntityId, Scope, World};

use super::debug_text::read_alike;
use super::runs::Checker;
use crate::catalog::NetClass;
use crate::client::replicas::ALL_FIELDS;
use crate::session::untyped;

/// Some predicted entities at one moment.
#[derive(Debug, Default)]
pub(super) struct State(BTreeMap<EntityId, EntityState>);

/// One of them.
#[derive(Debug)]
pub(super) struct EntityState {
    pub(super) class: usize,
    pub(super) class_name: &'static str,
    /// Its synced fields, as one row.
    pub(super) values: Records,
    rollback_fields: RollbackFields,
    /// Its plain and `#[rollback]` fields, which can be compared only by their texts.
    unsynced: Vec<Field>,
}

impl State {
    /// Of those entities that are alive.
    pub(super) fn of(
        world: &mut World,
        checker: &Checker<'_>,
        ids: impl Iterator<Item = EntityId>,
    ) -> Self {
        Self(ids.filter_map(|id| Some((id, EntityState::of(world, checker, id)?))).collect())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn get(&self, id: EntityId) -> Option<&EntityState> {
        self.0.get(&id)
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = EntityId> {
        self.0.keys().copied()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (EntityId, &EntityState)> {
        self.0.iter().map(|(&id, entity)| (id, entity))
    }

    /// Gives its entities their synced and `#[rollback]` fields.
    pub(super) fn restore(&self, world: &mut World, checker: &Checker<'_>) {
        for (id, entity) in self.iter() {
            entity.restore(world, id, &checker.catalog[entity.class]);
        }
    }

    /// Whether a replay would make the same of `other` as of these entities.
    pub(super) fn is_restored_in(&self, other: &Self) -> bool {
        self.iter().all(|(id, entity)| {
            other.get(id).is_some_and(|other| {
                entity.values == other.values
                    && entity.changed_rollback_fields(other).next().is_none()
            })
        })
    }
}

impl EntityState {
    fn of(world: &mut World, checker: &Checker<'_>, id: EntityId) -> Option<Self> {
        let class = extend::class_of(world, id)?.id.index();
        let info = &checker.catalog[class].info;
        let mut values = Records::new(info.schema.root().shape(), 1);
        extend::capture(world, id, values.row_mut(0), ALL_FIELDS)?;
        let inspection = world.inspect(untyped(id))?;
        let is_unsynced = |field: &&Field| matches!(field.role, Role::Plain | Role::Rollback);
        let unsynced = inspection.all_fields().filter(is_unsynced).cloned().collect();
        let rollback_fields = extend::save_rollback(world, id);
        Some(Self { class, class_name: info.name, values, rollback_fields, unsynced })
    }

    pub(super) fn restore(&self, world: &mut World, id: EntityId, class: &NetClass) {
        // A field that has not changed is left alone, since an `as` conversion may lose something.
        let mut present = self.values.clone();
        if extend::capture(world, id, present.row_mut(0), ALL_FIELDS) == Some(true) {
            let (present, wanted) = (present.row(0), self.values.row(0));
            let fields = class.info.fields.iter();
            let changed: Vec<_> = fields.map(|it| it.of(present) != it.of(wanted)).collect();
            extend::restore(world, id, wanted, &changed);
        }
        extend::restore_rollback(world, id, &self.rollback_fields);
    }

    pub(super) fn changed_plain_fields<'a>(
        &'a self,
        later: &'a Self,
    ) -> impl Iterator<Item = [&'a Field; 2]> {
        self.changed_fields(later, Role::Plain)
    }

    pub(super) fn changed_rollback_fields<'a>(
        &'a self,
        later: &'a Self,
    ) -> impl Iterator<Item = [&'a Field; 2]> {
        self.changed_fields(later, Role::Rollback)
    }

    /// The plain fields that may change unseen, since they have no `Debug`.
    pub(super) fn opaque_plain_fields(&self) -> impl Iterator<Item = &Field> {
        self.unsynced.iter().filter(|it| it.role == Role::Plain && it.value == Value::Opaque)
    }

    fn changed_fields<'a>(
        &'a self,
        later: &'a Self,
        role: Role,
    ) -> impl Iterator<Item = [&'a Field; 2]> {
        let pairs = self.unsynced.iter().zip(&later.unsynced).map(<[_; 2]>::from);
        pairs.filter(move |[old, new]| old.role == role && !read_alike(&old.value, &new.value))
    }
}

/// The fields of the entities that a client steps and does not predict.
#[derive(Debug, PartialEq)]
pub(super) struct Bystanders(Vec<(EntityId, Vec<Value>)>);

impl Bystanders {
    pub(super) fn of(world: &mut World, checker: &Checker<'_>) -> Self {
        let mut entities = Vec::new();
        let classes = checker.catalog.classes().map(|class| &class.info);
        for class in classes.filter(|class| class.local || class.update_on_client) {
            extend::visit_class(world, class.id, |world, id| {
                if !checker.is_predicted(id)
                    && let Some(inspection) = world.inspect(untyped(id))
                {
                    let fields = inspection.all_fields().filter(|field| field.role != Role::Part);
                    entities.push((id, fields.map(|field| field.value.clone()).collect()));
                }
            });
        }
        Self(entities)
    }

    pub(super) fn may_differ_from(&self, later: &Self) -> bool {
        self != later || self.0.iter().any(|(_, values)| values.contains(&Value::Opaque))
    }
}
