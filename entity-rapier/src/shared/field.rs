//! The way from the simulation to a transform or a velocity in an entity.

use std::fmt;
use std::sync::Arc;

use entity_core::{Entity, EntityRef, Scope, World, extend};

use super::Transform;

pub(super) type TransformField = Field<Transform>;

/// Finds one value of one entity, while both exist.
#[derive(Clone)]
pub(super) struct Field<V> {
    entity: EntityRef,
    find: Arc<FindField<V>>,
}

type FindField<V> = dyn Fn(&mut World, Access) -> Option<&mut V> + Send + Sync;

/// What a field is wanted for. An entity that is written to has its synced fields compared, which
/// must not happen to every sleeping body in every tick.
#[derive(Clone, Copy)]
enum Access {
    Read,
    Write,
}

impl<V: Copy + 'static> Field<V> {
    pub(super) fn new<T: Entity>(
        entity: EntityRef<T>,
        field: impl Fn(&mut T) -> Option<&mut V> + Send + Sync + 'static,
    ) -> Self {
        let find: Arc<FindField<V>> = Arc::new(move |world, access| match access {
            Access::Read => field(extend::peek_mut(world, entity)?),
            Access::Write => field(world.get_mut(entity)?),
        });
        Self { entity: entity.any(), find }
    }

    /// The entity that has the field.
    pub(super) fn entity(&self) -> EntityRef {
        self.entity
    }

    pub(super) fn read(&self, world: &mut World) -> Option<V> {
        (self.find)(world, Access::Read).copied()
    }

    /// False if the field is not there.
    pub(super) fn write(&self, world: &mut World, value: V) -> bool {
        (self.find)(world, Access::Write).map(|field| *field = value).is_some()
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

/// Warns of a mistake in a `call`, once for each class. `problem` follows the name of the entity's.
pub(super) fn warn(scope: &mut impl Scope, entity: EntityRef, call: &'static str, problem: &str) {
    let class = extend::class_of(scope, entity.id()).map_or("", |class| class.name);
    extend::warn_once(scope, call, class, format_args!("a `{class}` {problem}"));
}
