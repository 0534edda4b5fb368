//! Which client owns which entity.

use std::cell::RefCell;
use std::collections::BTreeMap;

use entity_core::{EntityId, EntityRef, Scope, extend};

use crate::peer::ClientId;

/// So many ancestors are simply asked, which in most games is all of them.
const SHORT_WALK: usize = 8;

/// The owners that long walks up the family tree have found, so that each link is walked once.
///
/// With an entity, it has all of its ancestors up to the one that decides. So a change to an entity
/// that it does not have makes none of it wrong.
#[derive(Debug, Default)]
struct Found {
    /// By index, so that the dead make way for their successors.
    owners: BTreeMap<u32, (EntityId, Option<ClientId>)>,
    /// The world's [`extend::subtree_moves`] when they were found.
    subtree_moves: u64,
}

impl Found {
    fn get(&self, id: EntityId) -> Option<Option<ClientId>> {
        self.owners.get(&id.index()).filter(|(found, _)| *found == id).map(|&(_, owner)| owner)
    }

    fn note_new_owner(&mut self, id: EntityId) {
        if self.get(id).is_some() {
            self.owners.clear();
        }
    }
}

/// Whose owner an entity does not take after outliving its own, since that client would get the
/// leaver's secrets.
#[derive(Clone, Copy, Debug)]
pub(crate) enum LeftBehind {
    /// It was in another player's family, where it may be moved about. It takes no parent's owner.
    WithAnotherPlayer,
    /// It was under this parent, which had no owner. Like dropped loot, it can be picked up.
    Under(EntityId),
}

/// On the server, the entities that were given an owner of their own. On a client, all that have
/// one, since the server tells it of inherited owners too.
#[derive(Debug, Default)]
pub(crate) struct Owners {
    direct: BTreeMap<EntityId, ClientId>,
    /// The entities that have outlived their owner under a parent.
    left_behind: BTreeMap<EntityId, LeftBehind>,
    /// On a client, only the entities that it made take their parent's owner.
    is_on_client: bool,
    found: RefCell<Found>,
}

impl Owners {
    pub(super) fn for_client() -> Self {
        Self { is_on_client: true, ..Self::default() }
    }

    /// Whether an entity with no owner of its own takes that of `parent`.
    #[inline]
    pub(crate) fn inherits(&self, id: EntityId, parent: EntityId) -> bool {
        if self.is_on_client {
            return id.made_by_client();
        }
        match self.left_behind.get(&id) {
            None => true,
            Some(LeftBehind::WithAnotherPlayer) => false,
            Some(&LeftBehind::Under(old_parent)) => parent != old_parent,
        }
    }

    /// The parent that an entity with no owner of its own takes one from.
    fn source_of_owner(&self, scope: &impl Scope, entity: EntityRef) -> Option<EntityRef> {
        scope.parent(entity).filter(|parent| self.inherits(entity.id(), parent.id()))
    }

    /// The entity's own owner.
    #[inline]
    pub(crate) fn direct(&self, id: EntityId) -> Option<ClientId> {
        self.direct.get(&id).copied()
    }

    /// The entity's own owner, or else its nearest ancestor's.
    pub(super) fn inherited(&self, scope: &impl Scope, id: EntityId) -> Option<ClientId> {
        if self.direct.is_empty() {
            return None;
        }
        let mut entity: EntityRef = EntityRef::from_id(extend::current_id(scope, id)?);
        for _ in 0..SHORT_WALK {
            if let Some(owner) = self.direct(entity.id()) {
                return Some(owner);
            }
            entity = self.source_of_owner(scope, entity)?;
        }
        self.inherited_from_afar(scope, entity)
    }

    /// [`inherited`](Self::inherited) for an entity that has children.
    fn inherited_from_afar(&self, scope: &impl Scope, entity: EntityRef) -> Option<ClientId> {
        let mut found = self.found.borrow_mut();
        let subtree_moves = extend::subtree_moves(scope);
        if found.subtree_moves != subtree_moves {
            *found = Found { subtree_moves, ..Found::default() };
        }
        let (mut walked, mut owner) = (Vec::new(), None);
        for ancestor in std::iter::successors(Some(entity), |&it| self.source_of_owner(scope, it)) {
            if let Some(known) = found.get(ancestor.id()) {
                owner = known;
                break;
            }
            walked.push(ancestor.id());
            owner = self.direct(ancestor.id());
            if owner.is_some() {
                break;
            }
        }
        found.owners.extend(walked.into_iter().map(|id| (id.index(), (id, owner))));
        owner
    }

    /// The entities that have `client` as their own owner, by id.
    pub(crate) fn owned_by(&self, client: ClientId) -> impl Iterator<Item = EntityId> {
        self.direct.iter().filter(move |&(_, &owner)| owner == client).map(|(&id, _)| id)
    }

    /// Gives the old owner.
    pub(crate) fn set(&mut self, id: EntityId, owner: ClientId) -> Option<ClientId> {
        self.left_behind.remove(&id);
        let old = self.direct.insert(id, owner);
        if old != Some(owner) {
            self.found.get_mut().note_new_owner(id);
        }
        old
    }

    /// Lets the entity take its parent's owner. Gives its old owner.
    pub(crate) fn clear(&mut self, id: EntityId) -> Option<ClientId> {
        let old = self.direct.remove(&id);
        if self.left_behind.remove(&id).is_some() || old.is_some() {
            self.found.get_mut().note_new_owner(id);
        }
        old
    }

    /// Keeps an entity whose owner has just been cleared from taking a parent's.
    pub(crate) fn leave_behind(&mut self, id: EntityId, how: LeftBehind) {
        self.left_behind.insert(id, how);
        self.found.get_mut().note_new_owner(id);
    }

    pub(super) fn is_left_behind(&self, id: EntityId) -> bool {
        self.left_behind.contains_key(&id)
    }
}
