//! Sending an RPC, with or without a wish for its answer.

use std::sync::Arc;

use entity_core::extend::{self, Records, RpcTarget};
use entity_core::{Entity, EntityId, EntityRef, Rpc, Scope};

use super::reply::Reply;
use crate::client::use_server_ids;
use crate::peer::RequestError;
use crate::session::{Expected, OutgoingRpc, Promise, Session, answer_here};
use crate::session::{owner_of, run_request, untyped};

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
    /// Nothing: this client does not own the entity, and the RPC is for its owner to send. A
    /// warning is logged.
    NotOwner,
    /// Nothing: the tick is being replayed, and its first run sent it.
    Replaying,
    /// Nothing: its arguments pass a limit of the [`Config`](crate::Config). A warning is logged.
    TooLarge,
}

/// An RPC whose entity and method have been found.
struct Call {
    entity: EntityId,
    class: usize,
    method: usize,
    target: RpcTarget,
    arguments: Records,
}

pub(super) fn send<T: Entity>(scope: &mut impl Scope, id: EntityId, rpc: Rpc<T>) -> RpcOutcome {
    let Some(call) = Call::find(scope, id, rpc) else { return RpcOutcome::Gone };
    if scope.is_server() && call.target == RpcTarget::Server {
        let Call { entity, method, arguments, .. } = call;
        extend::defer(scope, entity, move |ctx| {
            run_request(ctx, entity, method, arguments.row(0), None);
        });
        return RpcOutcome::Sent;
    }
    call.queue(scope, false)
}

pub(super) fn request<T: Entity, R: 'static>(
    scope: &mut impl Scope,
    id: EntityId,
    rpc: Rpc<T, R>,
) -> Reply<R> {
    let (rpc, read) = extend::split_answer(rpc);
    let (promise, pending) = Promise::new();
    match find_request(scope, id, rpc) {
        Err(error) => promise.keep(scope, Err(error)),
        Ok(Call { entity, method, arguments, .. }) if scope.is_server() => {
            extend::defer(scope, entity, move |ctx| {
                answer_here(ctx, entity, method, arguments.row(0), promise);
            });
        }
        Ok(call @ Call { class, method, .. }) => match error_of(call.queue(scope, true)) {
            Some(error) => promise.keep(scope, Err(error)),
            None => {
                let is_answer = Box::new(move |row: extend::Row<'_>| read(row).is_some());
                Session::of(scope).requests.expect(Expected { class, method, is_answer, promise });
            }
        },
    }
    Reply::new(pending, read)
}

fn find_request<T: Entity>(
    scope: &mut impl Scope,
    id: EntityId,
    rpc: Rpc<T>,
) -> Result<Call, RequestError> {
    if extend::is_replaying(scope) {
        return Err(RequestError::Replaying);
    }
    if scope.is_client() && !Session::of(scope).requests.is_open() {
        return Err(RequestError::Disconnected);
    }
    let call = Call::find(scope, id, rpc).ok_or(RequestError::Gone)?;
    if call.target != RpcTarget::Server {
        let class = &Session::of(scope).catalog()[call.class].info;
        let (class_name, name) = (class.name, class.rpcs[call.method].name);
        let text = format_args!(
            "`{class_name}::{name}` is not sent, because `request` is for an `#[rpc(server)]`: use \
             `send_rpc`"
        );
        extend::warn_once(scope, "request", class_name, text);
        return Err(RequestError::NotAllowed);
    }
    Ok(call)
}

fn error_of(outcome: RpcOutcome) -> Option<RequestError> {
    match outcome {
        RpcOutcome::Sent => None,
        RpcOutcome::Gone => Some(RequestError::Gone),
        RpcOutcome::NotServer | RpcOutcome::NotOwner => Some(RequestError::NotAllowed),
        RpcOutcome::Replaying => Some(RequestError::Replaying),
        RpcOutcome::TooLarge => Some(RequestError::TooLarge),
    }
}

impl Call {
    /// `None` if the entity is gone.
    fn find<T: Entity>(scope: &impl Scope, id: EntityId, rpc: Rpc<T>) -> Option<Self> {
        let (name, arguments) = extend::rpc_parts(rpc);
        let entity = scope.cast::<T>(untyped(id)).map(EntityRef::id)?;
        let class = extend::class_of(scope, entity)?;
        let method = extend::rpc_index::<T>(scope, class.id, name)?;
        let target = class.rpcs[method].target;
        Some(Self { entity, class: class.id.index(), method, target, arguments })
    }

    /// Leaves it for the other side, if this one may send it.
    fn queue(self, scope: &mut impl Scope, wants_answer: bool) -> RpcOutcome {
        let Self { entity, class, method, target, mut arguments } = self;
        let catalog = Arc::clone(Session::of(scope).catalog());
        let class = &catalog[class];
        let info = &class.info.rpcs[method];
        let (class_name, name) = (class.info.name, info.name);
        let owner = owner_of(scope, entity);

        if scope.is_client() {
            if target != RpcTarget::Server {
                return RpcOutcome::NotServer;
            }
            if extend::is_replaying(scope) {
                return RpcOutcome::Replaying;
            }
            if entity.made_by_client() {
                return RpcOutcome::Gone;
            }
            let is_mine = owner.is_some() && owner == Session::of(scope).local_client();
            if !is_mine && !info.from_viewers {
                let text = format_args!(
                    "`{class_name}::{name}` is not sent, because this client does not own the \
                     entity: put the RPC on an entity that it owns, such as its player, or write \
                     `#[rpc(server, from = viewers)]`"
                );
                extend::warn_once(scope, "send_rpc", class_name, text);
                return RpcOutcome::NotOwner;
            }
            use_server_ids(scope, &info.arguments, &mut arguments);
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
        let waiting_client = session.client().filter(|_| wants_answer || info.from_viewers);
        let before_tick =
            waiting_client.map(|it| it.next_tick() + session.inputs.ticks_of_presses());
        session.rpcs.push(OutgoingRpc {
            entity,
            method: method as u32,
            target,
            owner,
            journal_position,
            view_time: session.view_time(),
            before_tick,
            wants_answer,
            arguments: class.rpcs[method].encode(arguments),
        });
        RpcOutcome::Sent
    }
}
