//! Where a request's outcome goes: the session holds one end, and the game's `Reply` the other.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use entity_core::extend::{self, Records};
use entity_core::{AnyEntity, Ctx, EntityId, Scope};

use crate::peer::RequestError;

/// An answer as one row, or why there is none.
pub(crate) type Outcome = Result<Records, RequestError>;

type Hook = Box<dyn FnOnce(&mut Ctx<'_, dyn AnyEntity>, Outcome) + Send>;

#[derive(Default)]
struct State {
    outcome: Option<Outcome>,
    /// What waits for the outcome, each with the entity that it is a hook of.
    hooks: Vec<(EntityId, Hook)>,
}

/// The end that reads the outcome.
#[derive(Clone, Default)]
pub(crate) struct Pending(Arc<Mutex<State>>);

impl Pending {
    pub(crate) fn outcome(&self) -> Option<Outcome> {
        self.state().outcome.clone()
    }

    /// Runs `hook` as a hook of the entity, once there is an outcome.
    pub(crate) fn on_end(
        self,
        scope: &mut impl Scope,
        id: EntityId,
        hook: impl FnOnce(&mut Ctx<'_, dyn AnyEntity>, Outcome) + Send + 'static,
    ) {
        let mut state = self.state();
        match state.outcome.clone() {
            Some(outcome) => {
                drop(state);
                extend::defer(scope, id, move |ctx| hook(ctx, outcome));
            }
            None => state.hooks.push((id, Box::new(hook))),
        }
    }

    /// Sets the outcome, unless there is one. Gives the hooks that waited for it.
    fn end(&self, outcome: Outcome) -> Vec<(EntityId, Hook)> {
        let mut state = self.state();
        state.outcome.get_or_insert(outcome);
        std::mem::take(&mut state.hooks)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The end that gives the outcome. If it is dropped with its world, that is `Disconnected`.
pub(crate) struct Promise(Pending);

impl Promise {
    pub(crate) fn new() -> (Self, Pending) {
        let pending = Pending::default();
        (Self(pending.clone()), pending)
    }

    /// Ends the request. The hooks that wait for it run as any that a call on `scope` causes.
    pub(crate) fn keep(self, scope: &mut impl Scope, outcome: Outcome) {
        let hooks = self.0.end(outcome.clone());
        let Some(&(first, _)) = hooks.first() else { return };
        // All are queued before one runs, so that its panic loses no other.
        extend::defer(scope, first, move |ctx| {
            for (id, hook) in hooks {
                let outcome = outcome.clone();
                extend::defer(ctx, id, move |ctx| hook(ctx, outcome));
            }
        });
    }
}

impl Drop for Promise {
    fn drop(&mut self) {
        self.0.end(Err(RequestError::Disconnected));
    }
}

impl fmt::Debug for Promise {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Promise").finish_non_exhaustive()
    }
}
