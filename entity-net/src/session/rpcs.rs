//! The RPCs that wait to be sent, and the sender of the one that is running.

use entity_core::extend::{self, Records, Row, RpcRun, RpcTarget};
use entity_core::{AnyEntity, Ctx, EntityId, Scope, World};

use super::{Promise, Session};
use crate::config::Config;
use crate::peer::{ClientId, RequestError};
use crate::wire::{Allowance, ViewTime};

/// An RPC that waits for the tick to end.
#[derive(Debug)]
pub(crate) struct OutgoingRpc {
    pub(crate) entity: EntityId,
    pub(crate) method: u32,
    pub(crate) target: RpcTarget,
    /// The entity's owner when it was sent.
    pub(crate) owner: Option<ClientId>,
    /// How many entries of the world's journal come before it.
    pub(crate) journal_position: usize,
    /// On a client, what it had last drawn.
    pub(crate) view_time: ViewTime,
    /// On a client, if the call is to wait for its inputs, the first tick that it need not wait for.
    pub(crate) before_tick: Option<u64>,
    pub(crate) wants_answer: bool,
    pub(crate) arguments: Vec<u8>,
}

/// A client that does something, and the moment that it was drawing when it did.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Actor {
    pub(crate) client: ClientId,
    pub(crate) view_time: ViewTime,
}

/// How large an RPC's arguments may be, in each direction.
#[derive(Clone, Copy, Debug)]
struct Limits {
    to_server: Allowance,
    to_clients: Allowance,
}

/// The RPCs that game code has sent since the server or client last looked.
#[derive(Debug, Default)]
pub(crate) struct RpcOutbox {
    /// `None` with no network, where RPCs go nowhere.
    limits: Option<Limits>,
    waiting: Vec<OutgoingRpc>,
    sender: Option<Actor>,
    /// What came of the client's RPC that was served last.
    served: Option<RpcRun>,
}

impl RpcOutbox {
    pub(super) fn new(config: &Config) -> Self {
        let limits =
            Limits { to_server: config.request_allowance(), to_clients: config.value_allowance() };
        Self { limits: Some(limits), ..Self::default() }
    }

    /// How large the arguments for `target` may be. `None` if there is nobody to send them to.
    pub(crate) fn allowance(&self, target: RpcTarget) -> Option<Allowance> {
        let limits = self.limits?;
        Some(if target == RpcTarget::Server { limits.to_server } else { limits.to_clients })
    }

    pub(crate) fn push(&mut self, rpc: OutgoingRpc) {
        self.waiting.push(rpc);
    }

    pub(crate) fn take_all(&mut self) -> Vec<OutgoingRpc> {
        std::mem::take(&mut self.waiting)
    }

    /// Who sent the RPC that is running.
    pub(crate) fn sender(&self) -> Option<Actor> {
        self.sender
    }

    /// What came of [`serve_request`]. `None` if the method panicked.
    pub(crate) fn take_served(&mut self) -> Option<RpcRun> {
        self.served.take()
    }
}

/// Runs a client's RPC, and then the hooks that it causes, which have no sender.
pub(crate) fn serve_request(
    world: &mut World,
    id: EntityId,
    method: usize,
    arguments: Records,
    sender: Actor,
) {
    // Called on the world itself, the RPC would not return before those hooks had run.
    extend::defer(world, id, move |ctx| {
        let run = run_request(ctx, id, method, arguments.row(0), Some(sender));
        Session::of(ctx).rpcs.served = Some(run);
    });
}

/// Runs a request that the server, or a world with no network, makes of itself.
pub(crate) fn answer_here(
    ctx: &mut Ctx<'_, dyn AnyEntity>,
    id: EntityId,
    method: usize,
    arguments: Row<'_>,
    promise: Promise,
) {
    /// Keeps the promise, also if the RPC panics.
    struct Keep<'a, S: Scope> {
        scope: &'a mut S,
        promise: Option<Promise>,
        run: Option<RpcRun>,
    }

    impl<S: Scope> Drop for Keep<'_, S> {
        fn drop(&mut self) {
            let outcome = match self.run.take() {
                Some(RpcRun::Returned(answer)) => Ok(answer),
                Some(RpcRun::Gone) => Err(RequestError::Gone),
                // The arguments were packed here, so they nest deeper than a row can hold.
                Some(RpcRun::Malformed) => Err(RequestError::TooLarge),
                None => Err(RequestError::Panicked),
            };
            if let Some(promise) = self.promise.take() {
                promise.keep(self.scope, outcome);
            }
        }
    }

    let mut keep = Keep { scope: ctx, promise: Some(promise), run: None };
    keep.run = Some(run_request(keep.scope, id, method, arguments, None));
}

/// Runs an RPC on the server, with `sender` known while it does.
pub(crate) fn run_request(
    scope: &mut Ctx<'_, dyn AnyEntity>,
    id: EntityId,
    method: usize,
    arguments: Row<'_>,
    sender: Option<Actor>,
) -> RpcRun {
    /// Puts the outer sender back, also if the RPC panics.
    struct Restore<'a, S: Scope> {
        scope: &'a mut S,
        outer: Option<Actor>,
    }

    impl<S: Scope> Drop for Restore<'_, S> {
        fn drop(&mut self) {
            Session::of(self.scope).rpcs.sender = self.outer;
        }
    }

    let outer = std::mem::replace(&mut Session::of(scope).rpcs.sender, sender);
    let restore = Restore { scope, outer };
    extend::run_rpc(restore.scope, id, method, arguments)
}
