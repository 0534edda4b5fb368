//! The world's classes, prepared for the network.

mod class;
pub(crate) mod manifest;

use std::ops::Index;

pub(crate) use class::{NetClass, copy_field};
use entity_core::{Scope, World, extend};

use crate::config::{Config, ConfigError};

/// Every registered class, by its index. The synced ones come first.
#[derive(Debug)]
pub(crate) struct Catalog {
    classes: Vec<NetClass>,
}

impl Catalog {
    pub(crate) fn new(scope: &impl Scope) -> Self {
        Self { classes: extend::classes(scope).map(NetClass::new).collect() }
    }

    /// A server's catalog, which also knows the groups that start hidden.
    pub(crate) fn for_server(world: &World, config: &Config) -> Result<Self, ConfigError> {
        let mut catalog = Self::new(world);
        for setting in &config.hidden_groups {
            for (class, group) in setting.resolve(world)? {
                catalog.classes[class].hide_at_first(group)?;
            }
        }
        Ok(catalog)
    }

    pub(crate) fn classes(&self) -> impl Iterator<Item = &NetClass> {
        self.classes.iter()
    }

    pub(crate) fn synced_classes(&self) -> impl Iterator<Item = &NetClass> {
        self.classes().filter(|class| !class.info.local)
    }
}

impl Index<usize> for Catalog {
    type Output = NetClass;

    #[inline]
    fn index(&self, class: usize) -> &NetClass {
        &self.classes[class]
    }
}
