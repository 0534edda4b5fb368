//! Parents and children.

use std::collections::BTreeMap;

use crate::class::LifeHook;
use crate::lifecycle::EntryKind;
use crate::state::Core;
use crate::storage::{Flags, Place};
use crate::{EntityId, ParentError};

/// Every child, by its parent's serial and its own, so that siblings are in creation order.
#[derive(Debug, Default)]
pub(crate) struct Family(BTreeMap<(u64, u64), EntityId>);

impl Core {
    /// The parent, while both can be read.
    pub(crate) fn parent(&self, child: EntityId) -> Option<EntityId> {
        let parent = self.slots.detail(self.slots.place(child)?.id).link?;
        Some(self.slots.place(parent)?.id)
    }

    /// The children whose serial is at least `from`, doomed ones too.
    pub(crate) fn children_from(
        &self,
        parent: EntityId,
        from: u64,
    ) -> impl Iterator<Item = (u64, Place)> {
        let parent =
            self.slots.place(parent).filter(|place| self.slots[place.id].has(Flags::PARENT));
        let serial = parent.map(|parent| self.slots.serial(parent.id));
        let children = serial.map(|serial| self.family.0.range((serial, from)..(serial + 1, 0)));
        let children = children.into_iter().flatten();
        children.filter_map(|(&(_, serial), &child)| Some((serial, self.slots.place(child)?)))
    }

    /// A `set_parent` or `clear_parent` from game code.
    pub(crate) fn request_parent(
        &mut self,
        child: EntityId,
        parent: Option<EntityId>,
    ) -> Result<(), ParentError> {
        let place = self.slots.alive(child).ok_or(ParentError::DeadChild)?;
        if !self.slots.owns(place.id) {
            let class = self.name_at(place);
            let error = ParentError::NotServer { child: class };
            self.warn_once("set_parent", class, &error);
            return Err(error);
        }
        self.set_parent(place, parent, true)
    }

    pub(crate) fn set_parent(
        &mut self,
        child: Place,
        parent: Option<EntityId>,
        with_hooks: bool,
    ) -> Result<(), ParentError> {
        let name = self.name_at(child);
        let dead = ParentError::DeadParent { child: name };
        let parent = parent.map(|parent| self.slots.alive(parent).ok_or(dead)).transpose()?;
        if let Some(parent) = parent.filter(|parent| self.descends_from(parent.id, child.id)) {
            return Err(ParentError::Cycle { child: name, parent: self.name_at(parent) });
        }
        let parent = parent.map(|parent| parent.id);
        if self.parent(child.id) != parent {
            self.record(child.id, || EntryKind::ParentSet(parent));
            self.link(child, parent, with_hooks);
        }
        Ok(())
    }

    /// Whether `id` is `ancestor` or below it. The walk up ends once it is longer than the
    /// ancestor's subtree is large, so joining long chains is cheap from either end.
    fn descends_from(&self, id: EntityId, ancestor: EntityId) -> bool {
        let mut path = Vec::new();
        let mut current = Some((ancestor, 0));
        let mut subtree = std::iter::from_fn(|| {
            let (node, from) = current?;
            current = match self.children_from(node, from).next() {
                Some((serial, child)) => {
                    path.push((node, serial + 1));
                    Some((child.id, 0))
                }
                None => path.pop(),
            };
            Some(())
        });
        let upwards = std::iter::successors(Some(id), |&id| self.parent(id));
        upwards.take_while(|_| subtree.next().is_some()).any(|id| id == ancestor)
    }

    /// Moves a child, and only then queues the hooks, so that they all see the finished tree.
    pub(crate) fn link(&mut self, child: Place, parent: Option<EntityId>, with_hooks: bool) {
        let (id, serial) = (child.id, self.slots.serial(child.id));
        let old = self.parent(id);
        if let Some(old) = old {
            self.family.0.remove(&(self.slots.serial(old), serial));
        }
        self.slots.detail_mut(id).link = parent;
        self.slots[id].flags &= !Flags::CHILD;
        if let Some(parent) = parent {
            self.family.0.insert((self.slots.serial(parent), serial), id);
            self.slots[parent].flags |= Flags::PARENT;
            self.slots[id].flags |= Flags::CHILD;
        }
        if with_hooks && old != parent {
            if let Some(old) = old {
                self.notify(old, (LifeHook::ChildRemoved, Some(id)));
            }
            if let Some(parent) = parent {
                self.notify(parent, (LifeHook::ChildAdded, Some(id)));
            }
            self.notify(id, (LifeHook::ParentChanged, old));
        }
    }

    /// Takes a destroyed entity out of the tree. On a client, its synced children can outlive it.
    pub(crate) fn leave_family(&mut self, place: Place) {
        self.link(place, None, false);
        loop {
            let Some((_, child)) = self.children_from(place.id, 0).next() else { return };
            self.link(child, None, false);
            if self.slots[child.id].doom.is_none() {
                self.notify(child.id, (LifeHook::ParentChanged, Some(place.id)));
            }
        }
    }
}
