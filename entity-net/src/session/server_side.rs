//! What game code decides about clients, which only the server may do.

use std::collections::{BTreeMap, BTreeSet};

use entity_core::EntityId;

use super::users::Users;
use crate::catalog::NetClass;
use crate::peer::ClientId;
use crate::wire::SpawnKey;

/// The server's clients as the game knows them, and its decisions about each.
#[derive(Debug, Default)]
pub(crate) struct ServerSide {
    /// The clients that have not left, whether or not they have joined yet.
    present: BTreeSet<ClientId>,
    /// Those of them that have shown that they run the same build.
    joined: BTreeSet<ClientId>,
    pub(crate) users: Users,
    viewpoints: BTreeMap<ClientId, EntityId>,
    /// The groups that are switched off, where the game has switched any.
    hidden_groups: BTreeMap<(EntityId, ClientId), u32>,
    /// The entities that stay when their owner leaves.
    outliving: BTreeSet<EntityId>,
    /// The entities whose owner or groups were set in this tick.
    access_changes: Vec<EntityId>,
    /// This tick's predicted spawns.
    spawn_keys: BTreeMap<EntityId, SpawnKey>,
    /// The clients to disconnect when the frame ends, with what to tell them.
    kicks: Vec<(ClientId, String)>,
}

impl ServerSide {
    pub(crate) fn add_client(&mut self, client: ClientId) {
        self.present.insert(client);
    }

    /// Whether any client is connected, or is away and may come back.
    pub(crate) fn has_clients(&self) -> bool {
        !self.present.is_empty() || self.users.is_any_away()
    }

    pub(crate) fn mark_joined(&mut self, client: ClientId) {
        self.joined.insert(client);
    }

    /// True if it had joined.
    pub(crate) fn remove_client(&mut self, client: ClientId) -> bool {
        self.present.remove(&client);
        self.joined.remove(&client)
    }

    /// Drops a client's viewpoint and group switches.
    pub(crate) fn forget_view(&mut self, client: ClientId) {
        self.viewpoints.remove(&client);
        self.hidden_groups.retain(|&(_, other), _| other != client);
    }

    /// Moves a client's viewpoint and group switches to another, except where that has its own.
    pub(crate) fn pass_on_view(&mut self, from: ClientId, to: ClientId) {
        if let Some(viewpoint) = self.viewpoints.remove(&from) {
            self.viewpoints.entry(to).or_insert(viewpoint);
        }
        let switches = self.hidden_groups.extract_if(.., |&(_, client), _| client == from);
        for ((id, _), groups) in switches.collect::<Vec<_>>() {
            self.hidden_groups.entry((id, to)).or_insert(groups);
            self.note_access_change(id);
        }
    }

    /// Whether the game can still decide about it: it is connected, or away.
    pub(crate) fn is_present(&self, client: ClientId) -> bool {
        self.present.contains(&client) || self.users.is_away(client)
    }

    pub(crate) fn present(&self) -> impl Iterator<Item = ClientId> {
        self.present.iter().copied()
    }

    pub(crate) fn joined(&self) -> impl Iterator<Item = ClientId> {
        self.joined.iter().copied()
    }

    pub(crate) fn viewpoint(&self, client: ClientId) -> Option<EntityId> {
        self.viewpoints.get(&client).copied()
    }

    pub(crate) fn set_viewpoint(&mut self, client: ClientId, id: EntityId) {
        if self.is_present(client) {
            self.viewpoints.insert(client, id);
        }
    }

    /// The bits of the entity's groups that are off for the client.
    pub(crate) fn hidden_groups(&self, id: EntityId, class: &NetClass, client: ClientId) -> u32 {
        self.hidden_groups.get(&(id, client)).copied().unwrap_or(class.hidden_at_first)
    }

    pub(crate) fn set_hidden_groups(&mut self, id: EntityId, client: ClientId, groups: u32) {
        if self.is_present(client) {
            self.hidden_groups.insert((id, client), groups);
            self.note_access_change(id);
        }
    }

    pub(crate) fn outlives_owner(&self, id: EntityId) -> bool {
        self.outliving.contains(&id)
    }

    pub(crate) fn set_outlives_owner(&mut self, id: EntityId, outlives: bool) {
        if outlives {
            self.outliving.insert(id);
        } else {
            self.outliving.remove(&id);
        }
    }

    /// Notes that clients may now see other fields of the entity, or that it has another owner.
    pub(super) fn note_access_change(&mut self, id: EntityId) {
        self.access_changes.push(id);
    }

    pub(crate) fn take_access_changes(&mut self) -> Vec<EntityId> {
        std::mem::take(&mut self.access_changes)
    }

    pub(crate) fn note_predicted_spawn(&mut self, id: EntityId, key: SpawnKey) {
        self.spawn_keys.insert(id, key);
    }

    pub(crate) fn take_spawn_key(&mut self, id: EntityId) -> Option<SpawnKey> {
        self.spawn_keys.remove(&id)
    }

    pub(crate) fn kick(&mut self, client: ClientId, why: String) {
        if self.is_present(client) {
            self.users.bar(client);
            self.kicks.push((client, why));
        }
    }

    pub(crate) fn take_kicks(&mut self) -> Vec<(ClientId, String)> {
        std::mem::take(&mut self.kicks)
    }

    pub(super) fn forget(&mut self, id: EntityId) {
        self.outliving.remove(&id);
        let for_any_client = (id, ClientId(0))..=(id, ClientId(u64::MAX));
        self.hidden_groups.extract_if(for_any_client, |_, _| true).for_each(drop);
    }
}
