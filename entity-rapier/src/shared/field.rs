//! The way from the simulation to a transform in an entity.

use std::fmt;
use std::sync::Arc;

use entity_core::{Entity, EntityRef, Scope, World};

use super::Transform;

/// Finds one transform of one entity, while both exist.
#[derive(Clone)]
pub(super) struct TransformField {
    entity: EntityRef,
    find: Arc<FindField>,
}

type FindField = dyn Fn(&mut World) -> Option<&mut Transform> + Send + Sync;

impl TransformField {
    pub(super) fn new<T: Entity>(
        entity: EntityRef<T>,
        field: impl Fn(&mut T) -> Option<&mut Transform> + Send + Sync + 'static,
    ) -> Self {
        Self { entity: entity.any(), find: Arc::new(move |world| field(world.get_mut(entity)?)) }
    }

    /// The entity that has the field.
    pub(super) fn entity(&self) -> EntityRef {
        self.entity
    }

    pub(super) fn read(&self, world: &mut World) -> Option<Transform> {
        (self.find)(world).copied()
    }

    /// False if the field is not there.
    pub(super) fn write(&self, world: &mut World, transform: Transform) -> bool {
        (self.find)(world).map(|field| *field = transform).is_some()
    }
}

/// An entity as a message names it: its class, its id and any tag.
pub(super) fn describe(scope: &impl Scope, entity: EntityRef) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        write!(f, "`{}` {}", scope.class_name(entity).unwrap_or("?"), entity.id())?;
        match scope.tag(entity) {
            Some(tag) => write!(f, " ({tag:?})"),
            None => Ok(()),
        }
    })
}
