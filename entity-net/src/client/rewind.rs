//! Lag compensation on a client: the server's entities as they were drawn.

use entity_core::Scope;
use entity_core::extend::{self, RowMut};

use super::prediction::Predictions;
use super::replicas::Replicas;
use crate::shared::Shared;
use crate::wire::ViewTime;

/// The resource through which a hook looks into the past.
pub(super) struct Rewinder {
    pub(super) replicas: Shared<Replicas>,
    pub(super) predictions: Shared<Predictions>,
    /// How many ticks back hooks may look.
    pub(super) most_ticks: u64,
}

/// The client's half of [`NetCtx::rewind`](crate::NetCtx::rewind). What it predicts stays in the present.
pub(crate) fn rewind<S: Scope, R>(scope: &mut S, view: ViewTime, look: impl FnOnce(&S) -> R) -> R {
    let tick = scope.tick();
    let sample = |rewinder: &Rewinder, id, row: RowMut<'_>| {
        let time = view.ticks().max(tick.saturating_sub(rewinder.most_ticks) as f64);
        if rewinder.predictions.try_borrow()?.contains(id) {
            return None;
        }
        rewinder.replicas.try_borrow()?.rewind(id, time, row)?;
        Some(time.ceil() as u64)
    };
    extend::rewind(scope, sample, look)
}
