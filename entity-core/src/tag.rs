//! Names that entities can be found by.

use std::borrow::Borrow;
use std::collections::HashMap;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use crate::EntityId;
use crate::grouped::Grouped;
use crate::journal::EntryKind;
use crate::state::Core;
use crate::storage::{Flag, Place, Serial};

/// A name such as `"crate"`. An entity has one at most, and many entities can share it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tag(Arc<str>);

impl From<&str> for Tag {
    fn from(name: &str) -> Self {
        Self(name.into())
    }
}

impl From<String> for Tag {
    fn from(name: String) -> Self {
        Self(name.into())
    }
}

impl Deref for Tag {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for Tag {
    fn borrow(&self) -> &str {
        self
    }
}

impl PartialEq<str> for Tag {
    fn eq(&self, name: &str) -> bool {
        **self == *name
    }
}

impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

/// The tag of each entity, and the entities of each tag in creation order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tags {
    by_entity: HashMap<Serial, Tag>,
    holders: HashMap<Tag, Grouped<(), Serial, EntityId>>,
}

impl Tags {
    fn insert(&mut self, serial: Serial, id: EntityId, tag: Tag) {
        self.holders.entry(tag.clone()).or_default().insert((), serial, id);
        self.by_entity.insert(serial, tag);
    }

    fn remove(&mut self, serial: Serial) {
        if let Some(tag) = self.by_entity.remove(&serial)
            && let Some(holders) = self.holders.get_mut(&tag)
        {
            holders.remove((), serial);
            if holders.is_empty() {
                self.holders.remove(&tag);
            }
        }
    }
}

impl Core {
    pub(crate) fn tag(&self, id: EntityId) -> Option<&Tag> {
        let id = self.place(id).filter(|place| self.entities[place.id].has(Flag::Tagged))?.id;
        self.tags.by_entity.get(&self.entities.serial(id))
    }

    /// The living entities with this tag, in creation order.
    pub(crate) fn tagged(&self, tag: &str) -> impl Iterator<Item = Place> + use<'_> {
        let ids = self.tags.holders.get(tag).into_iter().flat_map(Grouped::values);
        ids.filter_map(|id| self.living_place(id))
    }

    /// Gives an entity a tag, or none, and records that in the journal if it is a change.
    pub(crate) fn set_tag(&mut self, id: EntityId, tag: Option<Tag>) {
        if self.tag(id) != tag.as_ref() {
            self.record(id, || EntryKind::TagSet(tag.clone()));
            self.store_tag(id, tag);
        }
    }

    /// [`set_tag`](Self::set_tag), with no entry in the journal.
    pub(crate) fn store_tag(&mut self, id: EntityId, tag: Option<Tag>) {
        let serial = self.entities.serial(id);
        self.tags.remove(serial);
        if let Some(tag) = tag {
            self.entities.set_flag(id, Flag::Tagged);
            self.tags.insert(serial, id, tag);
        }
    }
}
