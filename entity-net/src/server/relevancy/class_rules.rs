//! The rule and the position function of each class.

use std::sync::Arc;

use entity_core::World;

use crate::config::{Config, ConfigError, ForClass, Locator, Rule};

/// What the game's `Config` says about views, by class index.
#[derive(Clone)]
pub(super) struct ClassRules {
    rules: Arc<[Option<Arc<dyn Rule>>]>,
    locators: Arc<[Option<Arc<dyn Locator>>]>,
}

impl ClassRules {
    pub(super) fn new(world: &World, config: &Config) -> Result<Self, ConfigError> {
        Ok(Self {
            rules: ForClass::by_class(&config.rules, world)?.into(),
            locators: ForClass::by_class(&config.locators, world)?.into(),
        })
    }

    #[inline]
    pub(super) fn rule(&self, class: usize) -> Option<&dyn Rule> {
        self.rules[class].as_deref()
    }

    pub(super) fn rules(&self) -> impl Iterator<Item = &dyn Rule> {
        self.rules.iter().filter_map(Option::as_deref)
    }

    #[inline]
    pub(super) fn locator(&self, class: usize) -> Option<&dyn Locator> {
        self.locators[class].as_deref()
    }
}
