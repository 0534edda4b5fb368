//! The state that game code reads and writes: owners, inputs, RPCs and the list of clients.
//!
//! A hook can reach only its world, so the [`Session`] is a resource of the world. The calls in
//! `game` write to it, and the server or client reads it around each tick.

mod client_side;
mod inputs;
mod owners;
mod payloads;
mod promise;
mod requests;
mod rpcs;
mod server_side;
mod users;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use client_side::ClientSide;
use entity_core::{EntityId, EntityRef, Scope, extend};
pub(crate) use inputs::{Inputs, MOST_SAMPLES, Timing};
pub(crate) use owners::{LeftBehind, Owners};
pub(crate) use payloads::MOST_PAYLOADS;
pub(crate) use promise::{Outcome, Pending, Promise};
pub(crate) use requests::{Expected, Requests, deliver_answers, end_requests};
pub(crate) use rpcs::{Actor, OutgoingRpc, RpcOutbox, answer_here, run_request, serve_request};
pub(crate) use server_side::ServerSide;

use crate::catalog::Catalog;
use crate::config::Config;
use crate::peer::ClientId;
use crate::wire::{SpawnKey, ViewTime};

/// What only one kind of world has.
#[derive(Debug)]
enum Role {
    /// A world with no network, or a client whose connection has ended.
    Offline,
    Server(Box<ServerSide>),
    Client(ClientSide),
}

/// The network's state that hooks can reach.
#[derive(Debug)]
pub(crate) struct Session {
    catalog: Arc<Catalog>,
    role: Role,
    pub(crate) owners: Owners,
    pub(crate) inputs: Inputs,
    pub(crate) rpcs: RpcOutbox,
    pub(crate) requests: Requests,
    /// The stall that the game has announced in this frame.
    pub(crate) announced_stall: Option<Duration>,
    /// How many predicted spawns each entity has made in this tick.
    spawn_counts: BTreeMap<EntityId, u32>,
}

impl Session {
    pub(crate) fn offline(catalog: Arc<Catalog>) -> Self {
        Self {
            catalog,
            role: Role::Offline,
            owners: Owners::default(),
            inputs: Inputs::default(),
            rpcs: RpcOutbox::default(),
            requests: Requests::default(),
            announced_stall: None,
            spawn_counts: BTreeMap::new(),
        }
    }

    pub(crate) fn for_server(catalog: Arc<Catalog>, config: &Config) -> Self {
        let role = Role::Server(Box::default());
        Self { role, rpcs: RpcOutbox::new(config), ..Self::offline(catalog) }
    }

    pub(crate) fn for_client(catalog: Arc<Catalog>, config: &Config) -> Self {
        let role = Role::Client(ClientSide::default());
        Self {
            role,
            owners: Owners::for_client(),
            rpcs: RpcOutbox::new(config),
            requests: Requests::open(),
            ..Self::offline(catalog)
        }
    }

    /// The world's session, if it has one yet.
    #[inline]
    pub(crate) fn get(scope: &impl Scope) -> Option<&Self> {
        scope.resource()
    }

    /// The world's session. A world with no network gets one when it first needs it.
    pub(crate) fn of(scope: &mut impl Scope) -> &mut Self {
        if scope.resource::<Self>().is_none() {
            scope.insert_resource(Self::offline(Arc::new(Catalog::new(scope))));
            extend::copy_on_fork(scope, Self::copy_offline);
        }
        scope.resource_mut().expect("it is there, or was just inserted")
    }

    /// For a fork. With no network nothing has an owner, and no RPC waits.
    fn copy_offline(&self) -> Self {
        Self {
            inputs: self.inputs.clone(),
            spawn_counts: self.spawn_counts.clone(),
            ..Self::offline(Arc::clone(&self.catalog))
        }
    }

    pub(crate) fn catalog(&self) -> &Arc<Catalog> {
        &self.catalog
    }

    pub(crate) fn server(&self) -> Option<&ServerSide> {
        if let Role::Server(server) = &self.role { Some(server) } else { None }
    }

    pub(crate) fn server_mut(&mut self) -> Option<&mut ServerSide> {
        if let Role::Server(server) = &mut self.role { Some(server) } else { None }
    }

    pub(crate) fn client(&self) -> Option<&ClientSide> {
        if let Role::Client(client) = &self.role { Some(client) } else { None }
    }

    pub(crate) fn client_mut(&mut self) -> Option<&mut ClientSide> {
        if let Role::Client(client) = &mut self.role { Some(client) } else { None }
    }

    /// On a client that has joined, its own id.
    pub(crate) fn local_client(&self) -> Option<ClientId> {
        self.client()?.id()
    }

    /// On a client, the moment that it last drew. Elsewhere it is zero, and nothing reads it.
    pub(crate) fn view_time(&self) -> ViewTime {
        self.client().map(ClientSide::view_time).unwrap_or_default()
    }

    /// On the server, gives an entity to a client. False if that client is gone for good.
    pub(crate) fn set_owner(&mut self, id: EntityId, client: ClientId) -> bool {
        let Role::Server(server) = &mut self.role else { return false };
        if !server.is_present(client) {
            return false;
        }
        server.note_access_change(id);
        self.owners.set(id, client);
        true
    }

    /// On the server, takes away an entity's own owner.
    pub(crate) fn clear_owner(&mut self, id: EntityId) {
        if let Role::Server(server) = &mut self.role
            && (self.owners.direct(id).is_some() || self.owners.is_left_behind(id))
        {
            self.owners.clear(id);
            server.note_access_change(id);
        }
    }

    /// Names the next predicted spawn that `spawner` makes in this tick.
    pub(crate) fn next_spawn_key(&mut self, spawner: EntityId) -> SpawnKey {
        let count = self.spawn_counts.entry(spawner).or_default();
        let number = *count;
        *count += 1;
        SpawnKey { spawner, number }
    }

    /// How many predicted spawns each entity has made in this tick.
    pub(crate) fn spawn_counts(&mut self) -> &mut BTreeMap<EntityId, u32> {
        &mut self.spawn_counts
    }

    /// Numbers predicted spawns from zero again, as both sides do between ticks.
    pub(crate) fn restart_spawn_keys(&mut self) {
        self.spawn_counts.clear();
    }

    /// Drops all that is kept about a destroyed entity.
    pub(crate) fn forget(&mut self, id: EntityId) {
        self.owners.clear(id);
        self.inputs.forget(id);
        if let Some(server) = self.server_mut() {
            server.forget(id);
        }
    }
}

/// The entity's own owner, or else its nearest ancestor's.
pub(crate) fn owner_of(scope: &impl Scope, id: EntityId) -> Option<ClientId> {
    Session::get(scope)?.owners.inherited(scope, id)
}

/// A reference that names no class.
#[inline]
pub(crate) fn untyped(id: EntityId) -> EntityRef {
    EntityRef::from_id(id)
}
