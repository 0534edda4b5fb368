//! What game code can do with the network, from a hook or from the main loop.
//!
//! These calls only leave notes in a [`Session`], which the server or client reads after the tick.

mod ctx;
mod inputs;
mod rpc;
mod scope;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use ctx::NetCtx;
pub(crate) use ctx::overlay_rewound;
use entity_core::{EntityId, EntityRef, Scope};
pub(crate) use inputs::{Inputs, MOST_SAMPLES};
pub use rpc::RpcOutcome;
pub(crate) use rpc::{OutgoingRpc, run_request};
pub use scope::{NetScope, SpawnOwner};

use crate::catalog::Catalog;
use crate::wire::{SpawnKey, ViewTime};
use crate::{ClientId, Config};

/// The network's state that hooks read and write. It is a resource of the world.
#[derive(Debug)]
pub(crate) struct Session {
    pub(crate) catalog: Arc<Catalog>,
    /// `None` in a world with no network.
    pub(crate) config: Option<Config>,
    /// On the server, the clients that have joined.
    pub(crate) clients: BTreeSet<ClientId>,
    /// On the server, the clients that have not left, whether or not they have joined yet.
    pub(crate) present: BTreeSet<ClientId>,
    /// On a client, itself.
    pub(crate) local_client: Option<ClientId>,
    /// On the server, the entities with an owner of their own. On a client, all that have one.
    pub(crate) owners: BTreeMap<EntityId, ClientId>,
    pub(crate) outliving: BTreeSet<EntityId>,
    pub(crate) hidden_groups: BTreeMap<(EntityId, ClientId), u32>,
    /// The entities whose owner or groups were set in this tick.
    pub(crate) restyled: Vec<EntityId>,
    pub(crate) viewpoints: BTreeMap<ClientId, EntityId>,
    pub(crate) kicks: Vec<(ClientId, String)>,
    pub(crate) rpcs: Vec<OutgoingRpc>,
    /// Who sent the RPC that is running, and what they were looking at.
    pub(crate) sender: Option<(ClientId, ViewTime)>,
    pub(crate) inputs: Inputs,
    /// How many predicted spawns each entity has made in this tick.
    pub(crate) spawn_counts: BTreeMap<EntityId, u32>,
    /// On the server, this tick's predicted spawns.
    pub(crate) spawn_keys: BTreeMap<EntityId, SpawnKey>,
    /// On a client, the moment that it last drew, and the last of the server's ticks that it applied.
    pub(crate) view: ViewTime,
    pub(crate) applied: Option<u64>,
}

impl Session {
    pub(crate) fn new(catalog: Arc<Catalog>, config: Option<Config>) -> Self {
        Self {
            catalog,
            config,
            clients: BTreeSet::new(),
            present: BTreeSet::new(),
            local_client: None,
            owners: BTreeMap::new(),
            outliving: BTreeSet::new(),
            hidden_groups: BTreeMap::new(),
            restyled: Vec::new(),
            viewpoints: BTreeMap::new(),
            kicks: Vec::new(),
            rpcs: Vec::new(),
            sender: None,
            inputs: Inputs::default(),
            spawn_counts: BTreeMap::new(),
            spawn_keys: BTreeMap::new(),
            view: ViewTime::default(),
            applied: None,
        }
    }

    /// The world's session. A world with no network gets one when it first needs it.
    pub(crate) fn of(scope: &mut impl Scope) -> &mut Self {
        if scope.resource::<Self>().is_none() {
            scope.insert_resource(Self::new(Arc::new(Catalog::new(scope)), None));
        }
        scope.resource_mut().expect("it is there, or was just inserted")
    }

    /// The entity's own owner, or else its nearest ancestor's.
    pub(crate) fn owner(scope: &impl Scope, id: EntityId) -> Option<ClientId> {
        let owners = &scope.resource::<Self>().filter(|session| !session.owners.is_empty())?.owners;
        let entity = any(entity_core::extend::current_id(scope, id)?);
        let mut line = std::iter::successors(Some(entity), |&entity| scope.parent(entity));
        line.find_map(|entity| owners.get(&entity.id()).copied())
    }

    /// Drops all that is kept about a destroyed entity.
    pub(crate) fn forget(&mut self, id: EntityId) {
        self.owners.remove(&id);
        self.outliving.remove(&id);
        self.inputs.forget(id);
        let groups = (id, ClientId(0))..=(id, ClientId(u64::MAX));
        self.hidden_groups.extract_if(groups, |_, _| true).for_each(drop);
    }
}

pub(crate) fn any(id: EntityId) -> EntityRef {
    EntityRef::from_id(id)
}
