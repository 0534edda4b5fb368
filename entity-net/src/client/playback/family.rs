//! The server's family tree, of which a client may hold only parts.

use std::collections::{BTreeMap, BTreeSet};

use entity_core::EntityId;

/// Each entity's parent on the server, which may be out of view or destroyed by the client. It is
/// kept to link the two whenever that parent comes.
#[derive(Debug, Default)]
pub(super) struct ServerFamily {
    parents: BTreeMap<EntityId, EntityId>,
    children: BTreeMap<EntityId, BTreeSet<EntityId>>,
}

impl ServerFamily {
    pub(super) fn parent(&self, child: EntityId) -> Option<EntityId> {
        self.parents.get(&child).copied()
    }

    pub(super) fn children(&self, parent: EntityId) -> impl Iterator<Item = EntityId> {
        self.children.get(&parent).into_iter().flatten().copied()
    }

    pub(super) fn set_parent(&mut self, child: EntityId, parent: Option<EntityId>) {
        if let Some(old) = self.parents.remove(&child)
            && let Some(siblings) = self.children.get_mut(&old)
        {
            siblings.remove(&child);
            if siblings.is_empty() {
                self.children.remove(&old);
            }
        }
        // No sound server names one of the client's own entities.
        if let Some(parent) = parent.filter(|parent| !parent.made_by_client()) {
            self.parents.insert(child, parent);
            self.children.entry(parent).or_default().insert(child);
        }
    }
}
