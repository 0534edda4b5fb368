//! The classes that are marked `save`, and their entities.

use std::any::{Any, TypeId};
use std::fmt;
use std::sync::Arc;

use super::staging::{StagedColumn, stage};
use super::{Saved, SavedFields, SavedStruct};
use crate::class::Registry;
use crate::{ClassId, CreationState, EntityId, Identity, Scope, World};

/// The code of a class that is marked `save`, with its type erased.
pub(crate) struct SavedClass {
    names: &'static SavedStruct,
    fields_of: fn(&dyn Any) -> Option<&dyn SavedFields>,
    construct: fn(Identity) -> Box<dyn SavedFields>,
    pub(super) stage: fn(usize) -> Box<dyn StagedColumn>,
}

impl SavedClass {
    pub(crate) fn of<T: Saved>() -> Self {
        Self {
            names: T::STRUCT,
            fields_of: |entity| Some(entity.downcast_ref::<T>()?),
            construct: |identity| Box::new(T::construct(identity)),
            stage: stage::<T>,
        }
    }
}

/// A world's classes. It does not borrow the world.
#[derive(Clone)]
pub struct SavedClasses(Arc<Registry>);

impl SavedClasses {
    /// Those of this world.
    pub fn of(scope: &impl Scope) -> Self {
        Self(Arc::clone(&scope.__world().core.registry))
    }

    /// The names in a class, if it is marked `save`.
    #[inline]
    pub fn names(&self, class: ClassId) -> Option<&'static SavedStruct> {
        Some(self.0.class(class).saved()?.names)
    }

    /// Whether the class is `kind`, or has it as a part or a trait.
    pub fn is_a(&self, class: ClassId, kind: TypeId) -> bool {
        self.0.class(class).is_a(kind)
    }

    /// What the constructor gives for `id`, as an entity of no world.
    pub fn construct(
        &self,
        scope: &impl Scope,
        class: ClassId,
        id: EntityId,
    ) -> Option<Box<dyn SavedFields>> {
        let side = scope.__world().core.side();
        Some((self.0.class(class).saved()?.construct)(Identity { id, class, side }))
    }
}

impl fmt::Debug for SavedClasses {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SavedClasses").finish_non_exhaustive()
    }
}

/// The living entities of the classes that are marked `save`, oldest first.
pub fn saved_entities(world: &World) -> Vec<(EntityId, ClassId)> {
    let core = &world.core;
    let mut entities = Vec::new();
    for table in core.entities.tables() {
        if core.registry.class(table.class()).saved().is_some() {
            entities.reserve(table.cell_count());
            entities.extend(table.living_ids().map(|id| (id, table.class())));
        }
    }
    entities.sort_by_key(|&(id, _)| core.entities.serial(id));
    entities
}

/// Whether a living entity has never had its `on_late_constructed`, not before a load either. Such
/// entities are younger than all others.
pub fn is_new(world: &World, id: EntityId) -> bool {
    let core = &world.core;
    core.entities[id].state() < CreationState::LateConstructed
        && !core.lifecycle.loaded.settled.contains(&core.entities.serial(id))
}

/// An entity's fields, if it can be read and its class is marked `save`.
#[inline]
pub fn saved_fields(world: &World, id: EntityId) -> Option<&dyn SavedFields> {
    let place = world.core.place(id)?;
    let entity = world.core.entities.table(place.class).cell(place.cell)?.entity()?;
    (world.core.registry.class(place.class).saved()?.fields_of)(entity)
}
