//! Settings that name a class.

use entity_core::{ClassId, Entity, World, extend};

use super::error::ConfigError;

/// A setting of one class, which has no number until its world is built.
#[derive(Clone)]
pub(crate) struct ForClass<V> {
    name: &'static str,
    find: fn(&World) -> Option<ClassId>,
    pub(super) value: V,
}

impl<V: Clone> ForClass<V> {
    pub(super) fn new<T: Entity>(value: V) -> Self {
        let name = std::any::type_name::<T>().rsplit("::").next().unwrap_or_default();
        Self { name, find: |world| extend::class_id::<T>(world), value }
    }

    /// Its class's index, and its value.
    pub(crate) fn resolve(&self, world: &World) -> Result<(usize, &V), ConfigError> {
        let class = (self.find)(world).ok_or(ConfigError::Unregistered { class: self.name })?;
        Ok((class.index(), &self.value))
    }

    /// The last setting of each class, by its index.
    pub(crate) fn by_class(
        settings: &[Self],
        world: &World,
    ) -> Result<Vec<Option<V>>, ConfigError> {
        let mut values = vec![None; extend::classes(world).len()];
        for setting in settings {
            let (class, value) = setting.resolve(world)?;
            values[class] = Some(value.clone());
        }
        Ok(values)
    }
}
