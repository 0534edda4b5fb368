//! The *members* of a simulation: the entities that have attached something to it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use entity_core::{AnyEntity, EntityRef, Scope};

/// Names a member, and is never given out twice. Unlike an entity's id it stays the same when the
/// server confirms a predicted spawn.
///
/// Ids rise in the order in which entities first attached something, and that orders their events.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct MemberId(u64);

impl MemberId {
    /// No id is lower.
    pub(super) const MIN: Self = Self(0);
}

/// Who decides where a member's bodies are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Authority {
    /// This world's simulation.
    Local,
    /// A server's. Here the bodies only follow the entity's fields.
    Remote,
}

/// An entity that has attached something.
#[derive(Clone)]
struct Member {
    /// By the id that it had when it became a member.
    entity: EntityRef,
    authority: Authority,
}

/// Translates between entities and members.
#[derive(Clone, Default)]
pub(super) struct Members {
    by_id: BTreeMap<MemberId, Member>,
    by_entity: HashMap<EntityRef, MemberId>,
    /// Predicted spawns. When the server confirms one, it gets a second entity id, which
    /// `by_entity` does not know.
    predicted: BTreeSet<MemberId>,
    next_id: u64,
}

impl Members {
    /// Makes a member of an entity that is not one.
    pub(super) fn add(&mut self, entity: EntityRef, authority: Authority) -> MemberId {
        let id = MemberId(self.next_id);
        self.next_id += 1;
        self.by_id.insert(id, Member { entity, authority });
        self.by_entity.insert(entity, id);
        if authority == Authority::Remote && entity.id().made_by_client() {
            self.predicted.insert(id);
        }
        id
    }

    /// Forgets a member, if that has not happened yet.
    pub(super) fn remove(&mut self, id: MemberId) {
        if let Some(member) = self.by_id.remove(&id) {
            self.by_entity.remove(&member.entity);
            self.predicted.remove(&id);
        }
    }

    /// The member that an entity is, by either of its ids.
    pub(super) fn find(&self, scope: &impl Scope, entity: EntityRef) -> Option<MemberId> {
        let entity = scope.cast(entity)?;
        if let Some(&id) = self.by_entity.get(&entity) {
            return Some(id);
        }
        self.predicted.iter().copied().find(|&id| self.entity(scope, id) == Some(entity))
    }

    /// The member's entity by its present id, while it can be read.
    pub(super) fn entity(&self, scope: &impl Scope, id: MemberId) -> Option<EntityRef> {
        scope.cast::<dyn AnyEntity>(self.by_id.get(&id)?.entity)
    }

    /// Whether a server simulates the member.
    pub(super) fn is_remote(&self, id: MemberId) -> bool {
        self.by_id.get(&id).is_some_and(|member| member.authority == Authority::Remote)
    }
}
