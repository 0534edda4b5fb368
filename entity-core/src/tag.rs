//! Names that entities can be found by.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use crate::EntityId;
use crate::lifecycle::EntryKind;
use crate::state::Core;
use crate::storage::{Flags, Place};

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

/// Tags by serial, and entities by tag and serial.
#[derive(Debug, Default)]
pub(crate) struct Tags {
    of_entity: BTreeMap<u64, Tag>,
    entities: BTreeMap<Tag, BTreeMap<u64, EntityId>>,
}

impl Core {
    pub(crate) fn tag(&self, id: EntityId) -> Option<&Tag> {
        self.tags.of_entity.get(&self.slots.serial(self.slots.place(id)?.id))
    }

    pub(crate) fn tagged(&self, tag: &str) -> impl Iterator<Item = Place> + use<'_> {
        let ids = self.tags.entities.get(tag).into_iter().flat_map(BTreeMap::values);
        ids.filter_map(|&id| self.slots.alive(id))
    }

    /// A `set_tag` or `clear_tag` from game code.
    pub(crate) fn request_tag(&mut self, id: EntityId, tag: Option<Tag>) {
        let Some(place) = self.slots.alive(id) else { return };
        if !self.slots.owns(place.id) {
            let class = self.name_at(place);
            let text = format_args!(
                "changing the tag of a `{class}` on a client does nothing, because it is synced: do \
                 it behind `is_server()`"
            );
            self.warn_once("set_tag", class, text);
        } else if self.tag(id) != tag.as_ref() {
            self.record(place.id, || EntryKind::TagSet(tag.clone()));
            self.store_tag(place.id, tag);
        }
    }

    pub(crate) fn store_tag(&mut self, id: EntityId, tag: Option<Tag>) {
        let (serial, Tags { of_entity, entities }) = (self.slots.serial(id), &mut self.tags);
        if let Some(old) = of_entity.remove(&serial)
            && let Some(holders) = entities.get_mut(&old)
        {
            holders.remove(&serial);
            if holders.is_empty() {
                entities.remove(&old);
            }
        }
        if let Some(tag) = tag {
            self.slots[id].flags |= Flags::TAGGED;
            entities.entry(tag.clone()).or_default().insert(serial, id);
            of_entity.insert(serial, tag);
        }
    }
}
