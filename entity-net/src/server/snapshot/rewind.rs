//! Lag compensation: the world as a client drew it.

use entity_core::extend::{self, RowMut};
use entity_core::{EntityId, Scope};

use super::Snapshot;
use crate::session::Actor;
use crate::shared::Shared;

/// Runs `look` while rewound fields are as the actor drew them.
pub(crate) fn rewind<S: Scope, R>(scope: &mut S, actor: Actor, look: impl FnOnce(&S) -> R) -> R {
    let sample = |snapshot: &Shared<Snapshot>, id, row: RowMut<'_>| {
        snapshot.try_borrow().and_then(|snapshot| as_drawn(&snapshot, id, actor, row))
    };
    extend::rewind(scope, sample, look)
}

/// Writes over `out` what the actor drew of an entity, and gives the tick that it was showing.
/// `None` leaves it in the present.
fn as_drawn(snapshot: &Snapshot, id: EntityId, actor: Actor, mut out: RowMut<'_>) -> Option<u64> {
    let record = snapshot.entities().get(id)?;
    let (seat, newest) = (record.seat?, snapshot.version()?.tick);
    let class = &snapshot.catalog[record.class()];
    if class.info.predicted && record.owner == Some(actor.client) {
        return None;
    }
    let oldest = (newest + 1).saturating_sub(snapshot.rewind_ticks).max(record.spawn_tick);
    let time = actor.view_time.ticks().clamp(oldest.min(newest) as f64, newest as f64);
    let block = snapshot.history().block(seat.block);
    let from = block.values_from(time.floor() as u64, seat.offset()).next()?;
    let to = block.values_from(time.ceil() as u64, seat.offset()).next()?;
    out.assign(class.fields_of(to));
    let has_teleported = from.words.last() != to.words.last();
    if !has_teleported && time.fract() > 0.0 {
        let layout = class.info.schema.root();
        layout.blend([from.words, to.words], time.fract() as f32, out.words, |_| true);
    }
    Some(time.ceil() as u64)
}
