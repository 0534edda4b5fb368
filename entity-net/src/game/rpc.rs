//! Sending an RPC.

use std::sync::Arc;

use entity_core::extend::{self, RpcTarget};
use entity_core::{Entity, EntityId, EntityRef, Rpc, Scope};

use crate::client::use_server_ids;
use crate::session::{OutgoingRpc, Session, owner_of, run_request, untyped};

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

pub(super) fn send<T: Entity>(scope: &mut impl Scope, id: EntityId, rpc: Rpc<T>) -> RpcOutcome {
    let (name, mut arguments) = extend::rpc_parts(rpc);
    let Some(id) = scope.cast::<T>(untyped(id)).map(EntityRef::id) else { return RpcOutcome::Gone };
    let Some(class) = extend::class_of(scope, id).map(|class| class.id) else {
        return RpcOutcome::Gone;
    };
    let Some(method) = extend::rpc_index::<T>(scope, class, name) else { return RpcOutcome::Gone };
    let catalog = Arc::clone(Session::of(scope).catalog());
    let class = &catalog[class.index()];
    let class_name = class.info.name;
    let (name, target) = (class.info.rpcs[method].name, class.info.rpcs[method].target);
    let owner = owner_of(scope, id);

    if scope.is_server() && target == RpcTarget::Server {
        extend::defer(scope, id, move |ctx| {
            run_request(ctx, id, method, arguments.row(0), None);
        });
        return RpcOutcome::Sent;
    }
    if scope.is_client() {
        if target != RpcTarget::Server {
            return RpcOutcome::NotServer;
        }
        if extend::is_replaying(scope) {
            return RpcOutcome::Replaying;
        }
        if id.made_by_client() {
            return RpcOutcome::Gone;
        }
        if owner.is_none() || owner != Session::of(scope).local_client() {
            let text = format_args!(
                "`{class_name}::{name}` is not sent, because this client does not own the entity: \
                 put the RPC on an entity that it owns, such as its player"
            );
            extend::warn_once(scope, "send_rpc", class_name, text);
            return RpcOutcome::NotOwner;
        }
        use_server_ids(scope, &class.info.rpcs[method].arguments, &mut arguments);
    }

    let journal_position = extend::journal_len(scope);
    let session = Session::of(scope);
    let Some(allowance) = session.rpcs.allowance(target) else { return RpcOutcome::Sent };
    if allowance.admits(arguments.row(0)).is_err() {
        let setting =
            if target == RpcTarget::Server { "max_request_bytes" } else { "max_value_bytes" };
        let text = format_args!(
            "`{class_name}::{name}` is not sent, because its arguments are too large or nest too \
             deep: send less, or raise `Config::{setting}` or `Config::max_nesting`"
        );
        extend::warn_once(scope, name, class_name, text);
        return RpcOutcome::TooLarge;
    }
    session.rpcs.push(OutgoingRpc {
        entity: id,
        method: method as u32,
        target,
        owner,
        journal_position,
        view_time: session.view_time(),
        arguments: class.rpcs[method].encode(arguments),
    });
    RpcOutcome::Sent
}
