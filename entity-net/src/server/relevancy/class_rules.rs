//! The rule and the position function of each class.

use std::sync::Arc;

use entity_core::{ClassId, World, extend};

use crate::config::{Config, ConfigError, ForClass, Locator, Rule, all_of};

/// What the game's `Config` says about views, by class index.
#[derive(Clone)]
pub(super) struct ClassRules {
    classes: Arc<[ClassId]>,
    rules: Arc<[Option<Arc<dyn Rule>>]>,
    locators: Arc<[Option<Arc<dyn Locator>>]>,
}

impl ClassRules {
    pub(super) fn new(world: &World, config: &Config) -> Result<Self, ConfigError> {
        Ok(Self {
            classes: extend::classes(world).map(|class| class.id).collect(),
            rules: ForClass::all_by_class(&config.rules, world)?.into_iter().map(all_of).collect(),
            locators: ForClass::by_class(&config.locators, world)?.into(),
        })
    }

    #[inline]
    pub(super) fn rule(&self, class: usize) -> Option<&dyn Rule> {
        self.rules[class].as_deref()
    }

    pub(super) fn rules(&self) -> impl Iterator<Item = (ClassId, &dyn Rule)> {
        let rules = self.classes.iter().zip(&*self.rules);
        rules.filter_map(|(&class, rule)| Some((class, rule.as_deref()?)))
    }

    #[inline]
    pub(super) fn locator(&self, class: usize) -> Option<&dyn Locator> {
        self.locators[class].as_deref()
    }
}
