//! A world's saved classes, by the names that files have for them.

use std::collections::BTreeMap;

use entity_core::extend::saving::{SavedClasses, SavedStruct};
use entity_core::{ClassId, Scope, extend};

/// A class that is marked `save`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Class {
    pub(crate) id: ClassId,
    pub(crate) names: &'static SavedStruct,
}

/// Each saved class, under its name and its old ones.
pub(crate) struct Catalog(BTreeMap<&'static str, Class>);

impl Catalog {
    /// The error says which two classes share a name.
    pub(crate) fn of(scope: &impl Scope) -> Result<Self, String> {
        let classes = SavedClasses::of(scope);
        let mut by_name = BTreeMap::new();
        for info in extend::classes(scope) {
            let Some(names) = classes.names(info.id) else { continue };
            for &name in names.was.iter().chain([&names.name]) {
                let earlier = by_name.insert(name, Class { id: info.id, names });
                if let Some(earlier) = earlier.filter(|earlier| earlier.id != info.id) {
                    let mut classes = extend::classes(scope);
                    let earlier = classes.nth(earlier.id.index()).map_or("", |class| class.path);
                    return Err(format!(
                        "files would call both `{earlier}` and `{}` \"{name}\": give one another \
                         name with `#[save(name = \"..\")]`",
                        info.path
                    ));
                }
            }
        }
        Ok(Self(by_name))
    }

    pub(crate) fn find(&self, name: &str) -> Option<Class> {
        self.0.get(name).copied()
    }

    /// Without the old ones.
    pub(crate) fn names(&self) -> impl Iterator<Item = &'static str> {
        self.0.iter().filter(|(name, class)| **name == class.names.name).map(|(name, _)| *name)
    }
}
