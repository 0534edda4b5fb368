//! Settings that name a class, or a part and so every class that holds it.

use std::any::TypeId;

use entity_core::{ClassId, Entity, SetupError, World, extend};

use super::error::ConfigError;

/// A setting of a class or a part. Classes have no numbers until their world is built.
#[derive(Clone)]
pub(crate) struct ForClass<V> {
    named: TypeId,
    /// The class that it names. `None` for a part.
    class: fn(&World) -> Option<ClassId>,
    classes: fn(&World) -> Result<Vec<ClassId>, SetupError>,
    pub(super) value: V,
}

impl<V: Clone> ForClass<V> {
    pub(super) fn new<T: Entity>(value: V) -> Self {
        Self {
            named: TypeId::of::<T>(),
            class: |world| extend::class_id::<T>(world),
            classes: |world| extend::classes_of::<T>(world),
            value,
        }
    }

    /// The index of each class that it applies to, with its value.
    pub(crate) fn resolve(&self, world: &World) -> Result<Vec<(usize, &V)>, ConfigError> {
        let classes = (self.classes)(world).map_err(|error| match error {
            SetupError::Unregistered { class, .. } => ConfigError::Unregistered { class },
            other => ConfigError::World(other),
        })?;
        Ok(classes.into_iter().map(|class| (class.index(), &self.value)).collect())
    }

    /// For each class by its index, the last setting of each of its parts, and then its own last.
    pub(crate) fn all_by_class(
        settings: &[Self],
        world: &World,
    ) -> Result<Vec<Vec<V>>, ConfigError> {
        let mut in_force: Vec<&Self> = Vec::new();
        for setting in settings {
            in_force.retain(|earlier| earlier.named != setting.named);
            in_force.push(setting);
        }
        in_force.sort_by_key(|setting| (setting.class)(world).is_some());
        let mut values = vec![Vec::new(); extend::classes(world).len()];
        for setting in in_force {
            for (class, value) in setting.resolve(world)? {
                values[class].push(value.clone());
            }
        }
        Ok(values)
    }

    /// For each class by its index, its own last setting, or else the last of one of its parts.
    pub(crate) fn by_class(
        settings: &[Self],
        world: &World,
    ) -> Result<Vec<Option<V>>, ConfigError> {
        Ok(Self::all_by_class(settings, world)?.iter_mut().map(Vec::pop).collect())
    }
}
