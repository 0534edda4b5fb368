//! The network's operations on a world or a hook's context.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use entity_core::extend;
use entity_core::{Controlled, Entity, EntityId, EntityRef, Rpc, Scope, SpawnOptions};

use super::reply::Reply;
use super::rpc::{self, RpcOutcome};
use crate::client::use_server_ids;
use crate::peer::ClientId;
use crate::session::{MOST_PAYLOADS, ServerSide, Session, owner_of, untyped};

/// Owners, RPCs, views and inputs, for a `World` and for a hook's `Ctx`.
///
/// What only the server decides does nothing on a client, and logs one warning there.
pub trait NetScope: Scope {
    /// On the server, the clients that have joined, oldest first.
    fn clients(&self) -> impl Iterator<Item = ClientId> {
        Session::get(self).and_then(Session::server).into_iter().flat_map(ServerSide::joined)
    }

    /// On the server, who the transport says that a client is. It is known until what the client
    /// owned is destroyed, or is its user's next connection's.
    fn user_id(&self, client: ClientId) -> Option<u64> {
        Session::get(self)?.server()?.users.user_id(client)
    }

    /// On the server, whether a client's connection has ended and what it owns waits for its user to
    /// [rejoin](crate::Config::rejoin_within). It can still be given entities, groups and a viewpoint.
    fn is_away(&self, client: ClientId) -> bool {
        Session::get(self).and_then(Session::server).is_some_and(|it| it.users.is_away(client))
    }

    /// The living entities whose [`owner`](Self::owner) is this client, in the order of their ids.
    /// The world can be changed while they are gone through. It searches all that have an owner.
    fn owned_by(&self, client: ClientId) -> impl Iterator<Item = EntityRef> + use<Self> {
        let owners = Session::get(self).map(|session| &session.owners);
        let mut to_visit: Vec<_> = owners.iter().flat_map(|it| it.owned_by(client)).collect();
        let mut owned = BTreeSet::new();
        while let Some(id) = to_visit.pop() {
            if owner_of(self, id) == Some(client) && owned.insert(id) {
                to_visit.extend(self.children(untyped(id)).map(|child| child.id()));
            }
        }
        let living = owned.into_iter().map(untyped).filter(|&entity| self.is_alive(entity));
        living.collect::<Vec<_>>().into_iter()
    }

    /// Tells the other side that this one may block for up to `time`, as it does to load a level, so
    /// that it waits that much longer than [`Config::timeout`](crate::Config::timeout). It is sent
    /// when a frame ends, so let one end before blocking.
    ///
    /// A server that announces a stall also waits that long for each of its present clients. A client
    /// that announces one needs [`Config::max_stall`](crate::Config::max_stall).
    fn announce_stall(&mut self, time: Duration) {
        let announced = &mut Session::of(self).announced_stall;
        *announced = (*announced).max(Some(time));
    }

    /// On a client that has joined, its own id.
    #[doc(alias = "LocalPlayer")]
    fn local_client(&self) -> Option<ClientId> {
        Session::get(self)?.local_client()
    }

    /// On a client, the last of the server's ticks that it has applied. Its own `tick` is ahead of
    /// the server's, so that its inputs arrive in time.
    #[doc(alias = "ServerTick")]
    fn applied_tick(&self) -> Option<u64> {
        Session::get(self)?.client()?.applied_tick()
    }

    /// Ends a client's connection when the frame ends. It is told `why`. What it owns does not wait
    /// for it to rejoin, and if it [is away](Self::is_away) that wait ends.
    fn kick(&mut self, client: ClientId, why: impl Into<String>) {
        if self.is_client() {
            let text = "`kick` does nothing on a client: call it behind `is_server()`";
            extend::warn_once(self, "kick", "", text);
        } else if let Some(server) = Session::of(self).server_mut() {
            server.kick(client, why.into());
        }
    }

    /// The client that owns the entity, or else owns its nearest ancestor.
    #[doc(alias = "OwnerId")]
    fn owner<T: ?Sized>(&self, entity: EntityRef<T>) -> Option<ClientId> {
        owner_of(self, entity.id())
    }

    /// Whether this world is the client that owns the entity.
    #[doc(alias = "IsLocalControlled")]
    fn is_mine<T: ?Sized>(&self, entity: EntityRef<T>) -> bool {
        self.local_client().is_some_and(|me| self.owner(entity) == Some(me))
    }

    /// Gives the entity, and its descendants that have no owner of their own, to a client. It is
    /// destroyed when that client leaves, unless it [outlives](Self::set_outlives_owner) it.
    /// False if the entity is not alive, or the client has left and is not [away](Self::is_away).
    fn set_owner<T: ?Sized>(&mut self, entity: EntityRef<T>, client: ClientId) -> bool {
        let id = entity.id();
        with_authority(self, id, "set_owner").is_some_and(|session| session.set_owner(id, client))
    }

    /// Takes away the entity's own owner, so that it has its parent's or none.
    fn clear_owner<T: ?Sized>(&mut self, entity: EntityRef<T>) {
        if let Some(session) = with_authority(self, entity.id(), "clear_owner") {
            session.clear_owner(entity.id());
        }
    }

    /// Sets whether the entity stays, with no owner, when its owner leaves. It then does not take the
    /// owner of the parent that it has, until [`clear_owner`](Self::clear_owner) is called. If that
    /// parent is another player's, it does not take any later parent's owner either.
    ///
    /// A hook that runs on both sides may call it for what it has just
    /// [spawned](crate::NetCtx::spawn_predicted).
    fn set_outlives_owner<T: ?Sized>(&mut self, entity: EntityRef<T>, outlives: bool) {
        if entity.id().made_by_client() && self.is_mine(entity) {
            return;
        }
        if let Some(session) = with_authority(self, entity.id(), "set_outlives_owner")
            && let Some(server) = session.server_mut()
        {
            server.set_outlives_owner(entity.id(), outlives);
        }
    }

    /// Switches an entity's `#[sync(group = "..")]` fields on or off for one client. Groups start
    /// on, unless [`Config::hidden_group`](crate::Config::hidden_group) names them. While one is
    /// off, the client has its fields' defaults.
    ///
    /// # Panics
    ///
    /// If the entity's class has no such group, since a misspelt name would give a secret away.
    #[doc(alias = "ToggleSyncGroup")]
    #[track_caller]
    fn set_group_visible<T: ?Sized>(
        &mut self,
        entity: EntityRef<T>,
        client: ClientId,
        group: &str,
        visible: bool,
    ) {
        let id = entity.id();
        let Some(class) = extend::class_of(self, id).map(|class| class.id) else { return };
        let Some(session) = with_authority(self, id, "set_group_visible") else { return };
        let catalog = Arc::clone(session.catalog());
        let class = &catalog[class.index()];
        let Some(bit) = class.group_bit(group) else {
            panic!(
                "`{}` has no group named {group:?}: its groups are {:?}",
                class.info.name, class.groups
            );
        };
        let Some(server) = session.server_mut() else { return };
        let old = server.hidden_groups(id, class, client);
        let new = if visible { old & !bit } else { old | bit };
        if new != old {
            server.set_hidden_groups(id, client, new);
        }
    }

    /// Centres a client's [view radius](crate::Config::view_radius) on an entity that has a
    /// [position](crate::Config::position). Once that entity is gone, the view stays where it was.
    fn set_viewpoint<T: ?Sized>(&mut self, client: ClientId, entity: EntityRef<T>) {
        if let Some(session) = with_authority(self, entity.id(), "set_viewpoint")
            && let Some(server) = session.server_mut()
        {
            server.set_viewpoint(client, entity.id());
        }
    }

    /// Sends a call of one of the entity's `#[rpc]` methods, in order with spawns and destroys.
    ///
    /// The server sends those for clients, and an entity's owner those for the server, or with
    /// `from = viewers` any client that sees it. If the server sends one to itself, as a bot does,
    /// it runs like any hook that the call causes. What the method returns is dropped.
    ///
    /// For an RPC of a part, `entity` refers to that part: `wolf.upcast()`.
    #[doc(alias = "ExecuteRPC")]
    fn send_rpc<T: Entity>(&mut self, entity: EntityRef<T>, rpc: Rpc<T, impl Sized>) -> RpcOutcome {
        rpc::send(self, entity.id(), extend::split_answer(rpc).0)
    }

    /// Sends a call of an `#[rpc(server)]` method, and gives the way to what it returns.
    ///
    /// It runs between two ticks, once the server has applied the inputs of the ticks that this
    /// client has run. When the answer is here, so are the values that the call changed. On the
    /// server, and with no network, it runs like any hook that the call causes.
    fn request<T: Entity, R: 'static>(&mut self, entity: EntityRef<T>, rpc: Rpc<T, R>) -> Reply<R> {
        rpc::request(self, entity.id(), rpc)
    }

    /// Sets what the entity's hooks get from [`input`](crate::NetCtx::input), until it is set again.
    ///
    /// The owner calls it each frame. For an entity with no owner the server does, as a bot or in a
    /// game with no network. A `bool` that was true in any frame since the last tick is true for
    /// the next one, and one marked `#[sync(press)]` is true for that tick alone. Each `Some` of an
    /// `Option` that is marked so goes to one tick, in order.
    #[doc(alias = "ModifyPendingInput")]
    fn set_input<T: Controlled>(&mut self, entity: EntityRef<T>, input: T::Input) {
        let (Some(entity), Some(class)) = (self.cast::<T>(entity), extend::class_id::<T>(self))
        else {
            return;
        };
        let catalog = Arc::clone(Session::of(self).catalog());
        let class = &catalog[class.index()];
        let (Some(info), Some(codec)) = (&class.info.input, &class.input) else { return };
        if !class.info.local && self.owner(entity) != self.local_client() {
            let name = class.info.name;
            let text = format_args!(
                "setting the input of a `{name}` does nothing here: only its owner can, or the server \
                 if it has none"
            );
            extend::warn_once(self, "set_input", name, text);
        } else if !extend::is_replaying(self) {
            let mut value = Session::of(self).inputs.get_or_insert(entity.id()).take_spare();
            value.store(&input);
            use_server_ids(self, &info.schema, &mut value);
            // Rounded now, so that the owner predicts with what the server will get.
            codec.quantize(value.flat_mut());
            codec.dequantize(value.flat_mut());
            let tick = self.tick();
            let session = Session::of(self);
            let view_time = session.view_time();
            let buffer = session.inputs.get_or_insert(entity.id());
            if !buffer.set(info.schema.root(), value, view_time, tick) {
                let name = class.info.name;
                let text = format_args!(
                    "a `press` of `{name}` is dropped, because {MOST_PAYLOADS} wait and each tick \
                     takes one: set `Some` only in the frame of the action"
                );
                extend::warn_once(self, "press", name, text);
            }
        }
    }
}

impl<S: Scope> NetScope for S {}

/// The session, if this world may decide about the entity and that is alive. A client gets a warning.
fn with_authority<'a>(
    scope: &'a mut impl Scope,
    id: EntityId,
    call: &'static str,
) -> Option<&'a mut Session> {
    let class = extend::class_of(scope, id)?.name;
    if scope.is_client() {
        let text = format_args!(
            "`{call}` of a `{class}` does nothing on a client: call it behind `is_server()`"
        );
        extend::warn_once(scope, call, class, text);
        return None;
    }
    if scope.is_alive(untyped(id)) { Some(Session::of(scope)) } else { None }
}

/// Adds an owner to [`SpawnOptions`].
pub trait SpawnOwner: sealed::Sealed {
    /// Spawns the entity as this client's, unless the client has left.
    fn owner(self, client: ClientId) -> Self;
}

impl SpawnOwner for SpawnOptions {
    fn owner(self, client: ClientId) -> Self {
        extend::before_constructed(self, move |ctx| {
            ctx.set_owner(ctx.me(), client);
        })
    }
}

pub(super) mod sealed {
    pub trait Sealed {}

    impl Sealed for entity_core::SpawnOptions {}
    impl<T: ?Sized> Sealed for entity_core::Ctx<'_, T> {}
}
