//! The sender's end of a request.

use std::fmt;

use entity_core::extend::ReadAnswer;
use entity_core::{Ctx, Kind, Scope};

use crate::peer::RequestError;
use crate::session::{Outcome, Pending};

/// The way to the answer of one [`request`](crate::NetScope::request), which ends exactly once.
///
/// It can be kept in an entity's field, or sent to another thread. Dropping it does not take the
/// request back. Each clone gives the outcome once, so a fork of a world has its own.
///
/// ```
/// use entity_core::prelude::*;
/// use entity_net::prelude::*;
///
/// #[entity]
/// struct Well;
///
/// #[entity]
/// impl Well {
///     #[rpc(server, from = viewers)]
///     fn depth(&mut self) -> u32 {
///         12
///     }
/// }
///
/// let mut sim = Sim::new(|| World::builder().register::<Well>())?;
/// let player = sim.connect(Link::perfect());
/// let well = sim.server().spawn::<Well>(|_| ());
/// sim.step();
///
/// let mut reply = sim.client(player).request(well, Well::depth_rpc());
/// assert_eq!(reply.try_take(), None);
/// (0..10).for_each(|_| sim.step());
/// assert_eq!(reply.try_take(), Some(Ok(12)));
/// assert_eq!(reply.try_take(), None);
/// # Ok::<(), entity_net::ConfigError>(())
/// ```
#[must_use = "take the answer with `try_take` or `then`, or use `send_rpc` if it does not matter"]
pub struct Reply<R> {
    /// `None` once the outcome is taken.
    pending: Option<Pending>,
    read: ReadAnswer<R>,
}

impl<R: 'static> Reply<R> {
    pub(super) fn new(pending: Pending, read: ReadAnswer<R>) -> Self {
        Self { pending: Some(pending), read }
    }

    /// The answer, or why there is none. It is `None` while the request waits, and again once this
    /// has given the outcome.
    pub fn try_take(&mut self) -> Option<Result<R, RequestError>> {
        let outcome = self.pending.as_ref()?.outcome()?;
        self.pending = None;
        Some(decode(outcome, self.read))
    }

    /// Runs `hook` on the entity of `ctx` when the request ends, unless that entity is gone by then.
    ///
    /// It runs as a hook of its own, so if the request has ended already, after the running one. It
    /// does not run if the outcome has been taken, or is [`RequestError::Replaying`]: the tick's
    /// first run has made that request.
    pub fn then<T: Kind + ?Sized>(
        self,
        ctx: &mut Ctx<'_, T>,
        hook: impl FnOnce(&mut T, &mut Ctx<'_, T>, Result<R, RequestError>) + Send + 'static,
    ) {
        let (me, read) = (ctx.me(), self.read);
        let Some(pending) = self.pending else { return };
        pending.on_end(ctx, me.id(), move |ctx, outcome| {
            if outcome != Err(RequestError::Replaying) && !ctx.state(me).is_destroyed() {
                ctx.with(me, |entity, ctx| hook(entity, ctx, decode(outcome, read)));
            }
        });
    }
}

/// An answer from the network has been checked, so only one that nests too deep cannot be read.
fn decode<R>(outcome: Outcome, read: ReadAnswer<R>) -> Result<R, RequestError> {
    read(outcome?.row(0)).ok_or(RequestError::TooLarge)
}

impl<R> Clone for Reply<R> {
    fn clone(&self) -> Self {
        Self { pending: self.pending.clone(), read: self.read }
    }
}

impl<R> fmt::Debug for Reply<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match &self.pending {
            Some(pending) if pending.outcome().is_some() => "Reply(ended)",
            Some(_) => "Reply(waiting)",
            None => "Reply(taken)",
        })
    }
}
