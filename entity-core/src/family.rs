//! Parents and children.

use crate::class::LifeHook;
use crate::grouped::Grouped;
use crate::journal::EntryKind;
use crate::lifecycle::FamilyHooks;
use crate::state::Core;
use crate::storage::{Flag, Place, Serial};
use crate::{EntityId, ParentError};

/// The downward links of the family tree. The upward ones are stored with the slots, and
/// [`Core::link`] changes both.
#[derive(Clone, Debug, Default)]
pub(crate) struct Family {
    /// By the parent's serial and the child's, so that siblings are in creation order.
    children: Grouped<Serial, Serial, EntityId>,
    /// How often an entity that has had children has been moved, other than by its removal.
    subtree_moves: u64,
}

impl Family {
    pub(crate) fn subtree_moves(&self) -> u64 {
        self.subtree_moves
    }
}

impl Core {
    /// The parent, while both can be read.
    pub(crate) fn parent(&self, child: EntityId) -> Option<EntityId> {
        let parent = self.entities.slots().parent(self.place(child)?.id)?;
        Some(self.place(parent)?.id)
    }

    /// The children whose serial is at least `from`, doomed ones too.
    pub(crate) fn children_from(
        &self,
        parent: EntityId,
        from: Serial,
    ) -> impl Iterator<Item = (Serial, Place)> {
        let parent = self.place(parent).filter(|place| self.entities[place.id].has(Flag::Parent));
        let links = parent
            .map(|parent| self.family.children.entries_from(self.entities.serial(parent.id), from));
        let links = links.into_iter().flatten();
        links.filter_map(|(serial, child)| Some((serial, self.place(child)?)))
    }

    /// Those of `ids` that can be read, in the order in which cascades from the oldest root to the
    /// youngest would reach them.
    pub(crate) fn in_family_order(&self, ids: &[EntityId]) -> Vec<EntityId> {
        let mut asked_for = Grouped::<(), Serial, ()>::default();
        // Those and their ancestors, by the parent's serial and their own.
        let mut links = Grouped::<Option<Serial>, Serial, EntityId>::default();
        for place in ids.iter().filter_map(|&id| self.place(id)) {
            asked_for.insert((), self.entities.serial(place.id), ());
            let mut next = Some(place.id);
            while let Some(id) = next {
                let parent = self.parent(id);
                let group = parent.map(|parent| self.entities.serial(parent));
                let is_new = links.insert(group, self.entities.serial(id), id);
                next = parent.filter(|_| is_new);
            }
        }
        // A parent, and the serial that its unvisited children begin at.
        let mut to_resume = vec![(None, Serial::MIN)];
        let mut ordered = Vec::new();
        while let Some((parent, from)) = to_resume.pop() {
            let Some((serial, id)) = links.first_from(parent, from) else { continue };
            if asked_for.get((), serial).is_some() {
                ordered.push(id);
            }
            to_resume.push((parent, serial.next()));
            to_resume.push((Some(serial), Serial::MIN));
        }
        ordered
    }

    /// Gives a living entity a parent, or none, unless that is dead or would make a cycle.
    pub(crate) fn set_parent(
        &mut self,
        child: Place,
        parent: Option<EntityId>,
        hooks: FamilyHooks,
    ) -> Result<(), ParentError> {
        let parent = match parent {
            Some(parent) => Some(self.check_parent(child, parent)?),
            None => None,
        };
        if self.parent(child.id) != parent {
            self.record(child.id, || EntryKind::ParentSet(parent));
            self.link(child, parent, hooks);
        }
        Ok(())
    }

    /// The id that `parent` has now, if it can take this child.
    fn check_parent(&self, child: Place, parent: EntityId) -> Result<EntityId, ParentError> {
        let name = self.class_info(child.class).name;
        let parent = self.living_place(parent).ok_or(ParentError::DeadParent { child: name })?;
        if self.descends_from(parent.id, child.id) {
            return Err(ParentError::Cycle {
                child: name,
                parent: self.class_info(parent.class).name,
            });
        }
        Ok(parent.id)
    }

    /// Whether `id` is `ancestor` or below it.
    ///
    /// It walks up from `id`, and for each step takes one of a walk through the ancestor's subtree.
    /// A path inside that subtree cannot be longer than the second walk, so either one's end gives
    /// the answer, and joining long chains is cheap from both ends.
    fn descends_from(&self, id: EntityId, ancestor: EntityId) -> bool {
        let mut upward = Some(id);
        // An entity of the subtree, and the serial that its unvisited children begin at.
        let mut downward = Some((ancestor, Serial::MIN));
        let mut to_resume = Vec::new();
        while let (Some(above), Some((node, from))) = (upward, downward) {
            if above == ancestor {
                return true;
            }
            upward = self.parent(above);
            downward = match self.children_from(node, from).next() {
                Some((serial, child)) => {
                    to_resume.push((node, serial.next()));
                    Some((child.id, Serial::MIN))
                }
                None => to_resume.pop(),
            };
        }
        false
    }

    /// Moves a child, and only then queues the hooks, so that they all see the finished tree.
    pub(crate) fn link(&mut self, child: Place, parent: Option<EntityId>, hooks: FamilyHooks) {
        let id = child.id;
        let serial = self.entities.serial(id);
        let old_parent = self.parent(id);
        if let Some(old_parent) = old_parent {
            self.family.children.remove(self.entities.serial(old_parent), serial);
        }
        let slot = &self.entities[id];
        if old_parent != parent && slot.has(Flag::Parent) && !slot.state().is_destroyed() {
            self.family.subtree_moves += 1;
        }
        self.entities.set_parent(id, parent);
        if let Some(parent) = parent {
            self.family.children.insert(self.entities.serial(parent), serial, id);
            self.entities.set_flag(parent, Flag::Parent);
            self.entities.set_flag(id, Flag::Child);
        } else {
            self.entities.clear_flag(id, Flag::Child);
        }

        if hooks == FamilyHooks::Run && old_parent != parent {
            if let Some(old_parent) = old_parent {
                self.queue_family_hook(old_parent, LifeHook::ChildRemoved, Some(id));
            }
            if let Some(parent) = parent {
                self.queue_family_hook(parent, LifeHook::ChildAdded, Some(id));
            }
            self.queue_family_hook(id, LifeHook::ParentChanged, old_parent);
        }
    }

    /// Takes a destroyed entity out of the tree. On a client, its synced children can outlive it.
    pub(crate) fn leave_family(&mut self, place: Place) {
        self.link(place, None, FamilyHooks::Skip);
        loop {
            let Some((_, child)) = self.children_from(place.id, Serial::MIN).next() else { return };
            self.link(child, None, FamilyHooks::Skip);
            if !self.entities[child.id].is_doomed() {
                self.queue_family_hook(child.id, LifeHook::ParentChanged, Some(place.id));
            }
        }
    }
}
