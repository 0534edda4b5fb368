//! Which client owns which entity.

use std::collections::BTreeMap;

use entity_core::{EntityId, EntityRef, Scope, extend};

use crate::peer::ClientId;

/// On the server, the entities that were given an owner of their own. On a client, all that have
/// one, since the server tells it of inherited owners too.
#[derive(Debug, Default)]
pub(crate) struct Owners(BTreeMap<EntityId, ClientId>);

impl Owners {
    /// The entity's own owner.
    #[inline]
    pub(crate) fn direct(&self, id: EntityId) -> Option<ClientId> {
        self.0.get(&id).copied()
    }

    /// The entity's own owner, or else its nearest ancestor's.
    pub(super) fn inherited(&self, scope: &impl Scope, id: EntityId) -> Option<ClientId> {
        if self.0.is_empty() {
            return None;
        }
        let mut entity: EntityRef = EntityRef::from_id(extend::current_id(scope, id)?);
        loop {
            if let Some(owner) = self.direct(entity.id()) {
                return Some(owner);
            }
            entity = scope.parent(entity)?;
        }
    }

    /// The entities that have `client` as their own owner, by id.
    pub(crate) fn owned_by(&self, client: ClientId) -> impl Iterator<Item = EntityId> {
        self.0.iter().filter(move |&(_, &owner)| owner == client).map(|(&id, _)| id)
    }

    /// Gives the old owner.
    pub(crate) fn set(&mut self, id: EntityId, owner: ClientId) -> Option<ClientId> {
        self.0.insert(id, owner)
    }

    /// Gives the old owner.
    pub(crate) fn clear(&mut self, id: EntityId) -> Option<ClientId> {
        self.0.remove(&id)
    }
}
