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
        let (Some(predictions), Some(mut replicas)) =
            (rewinder.predictions.try_borrow(), rewinder.replicas.try_borrow())
        else {
            return false;
        };
        !predictions.contains(id) && replicas.rewind(id, time, row).is_some()
    };
    extend::overlay(scope, |field| field.rewind, sample, look)
}
