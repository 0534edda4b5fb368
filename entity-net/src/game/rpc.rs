//! Sending RPCs, and running those that reach the server.

use std::sync::Arc;

use entity_core::extend::{self, Row, RpcTarget};
use entity_core::{Entity, EntityId, Rpc, Scope};

use super::{Session, any};
use crate::ClientId;
use crate::wire::ViewTime;

/// What a call to [`send_rpc`](crate::NetScope::send_rpc) did. It is fine to ignore, so that one
/// hook can run on both sides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RpcOutcome {
    /// It is on its way to all that it is for, if there are any.
    Sent,
    /// Nothing: the entity is gone, or is a predicted spawn that the server has yet to confirm.
    Gone,
    /// Nothing: only the server sends this RPC.
    NotServer,
    /// Nothing: this client does not own the entity. A warning is logged.
    NotOwner,
    /// Nothing: the tick is being replayed, and its first run sent it.
    Replaying,
    /// Nothing: its arguments pass a limit of the [`Config`](crate::Config). A warning is logged.
    TooLarge,
}

/// An RPC that waits for the tick to end.
#[derive(Debug)]
pub(crate) struct OutgoingRpc {
    pub(crate) entity: EntityId,
    pub(crate) method: u32,
    pub(crate) target: RpcTarget,
    /// The entity's owner when it was sent.
    pub(crate) owner: Option<ClientId>,
    /// How many entries of the journal come before it.
    pub(crate) position: usize,
    /// On a client, what it had last drawn.
    pub(crate) view: ViewTime,
    pub(crate) arguments: Vec<u8>,
}

pub(super) fn send<T: Entity>(scope: &mut impl Scope, id: EntityId, rpc: Rpc<T>) -> RpcOutcome {
    let (name, arguments) = extend::rpc_parts(rpc);
    let entity = scope.cast::<T>(any(id)).map(|entity| entity.id());
    let (Some(id), Some(class)) = (entity, extend::class_id::<T>(scope)) else {
        return RpcOutcome::Gone;
    };
    let catalog = Arc::clone(&Session::of(scope).catalog);
    let class = &catalog.classes[class.index()];
    let Some(method) = class.info.rpcs.iter().position(|rpc| rpc.name == name) else {
        return RpcOutcome::Gone;
    };
    let (target, class_name) = (class.info.rpcs[method].target, class.info.name);
    let (owner, position) = (Session::owner(scope, id), extend::journal_len(scope));

    if scope.is_server() && target == RpcTarget::Server {
        extend::defer(scope, id, move |ctx| {
            run_request(ctx, id, method, arguments.row(0), None);
        });
        return RpcOutcome::Sent;
    }
    if scope.is_client() {
        if target != RpcTarget::Server {
            return RpcOutcome::NotServer;
        } else if extend::is_replaying(scope) {
            return RpcOutcome::Replaying;
        } else if id.made_by_client() {
            return RpcOutcome::Gone;
        } else if owner.is_none() || owner != Session::of(scope).local_client {
            let text = format_args!(
                "`{class_name}::{name}` is not sent, because this client does not own the entity: \
                 put the RPC on an entity that it owns, such as its player"
            );
            extend::warn_once(scope, "send_rpc", class_name, text);
            return RpcOutcome::NotOwner;
        }
    }
    let session = Session::of(scope);
    let Some(config) = &session.config else { return RpcOutcome::Sent };
    let (allowance, setting) = match target {
        RpcTarget::Server => (config.request_allowance(), "max_request_bytes"),
        _ => (config.value_allowance(), "max_value_bytes"),
    };
    if allowance.admits(arguments.row(0)).is_err() {
        let text = format_args!(
            "`{class_name}::{name}` is not sent, because its arguments are too large or nest too \
             deep: send less, or raise `Config::{setting}` or `Config::max_nesting`"
        );
        extend::warn_once(scope, name, class_name, text);
        return RpcOutcome::TooLarge;
    }
    let arguments = class.rpcs[method].encode(arguments);
    session.rpcs.push(OutgoingRpc {
        entity: id,
        method: method as u32,
        target,
        owner,
        position,
        view: session.view,
        arguments,
    });
    RpcOutcome::Sent
}

/// Runs an RPC on the server, with `sender` known while it does. False if its arguments are malformed.
pub(crate) fn run_request(
    scope: &mut impl Scope,
    id: EntityId,
    method: usize,
    arguments: Row<'_>,
    sender: Option<(ClientId, ViewTime)>,
) -> bool {
    struct Known<'a, S: Scope>(&'a mut S, Option<(ClientId, ViewTime)>);

    impl<S: Scope> Drop for Known<'_, S> {
        fn drop(&mut self) {
            Session::of(self.0).sender = self.1;
        }
    }

    let outer = std::mem::replace(&mut Session::of(scope).sender, sender);
    let known = Known(scope, outer);
    extend::call_rpc(known.0, id, method, arguments)
}
