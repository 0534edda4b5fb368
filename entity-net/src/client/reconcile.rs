//! Checks a prediction against the server's state, and replays from there if they differ.

use std::ops::Range;

use entity_core::extend::{self, Records};
use entity_core::{DestroyReason, EntityId, Scope, World};

use super::playback::{Playback, replicas_of};
use super::prediction::{Predictions, Recorder, Snapshot, Stage, Tracked, set_stepping};
use super::replicas::Replicas;
use crate::catalog::Catalog;
use crate::game::{MOST_SAMPLES, Session, any};
use crate::wire::Decoded;

/// What the server's state at a tick says about the prediction for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Right,
    /// Something was not predicted for that tick, and has to catch up.
    Missing,
    Wrong,
}

/// The server's state at `tick` has just been applied. True if the prediction for it was wrong.
pub(super) fn reconcile(
    world: &mut World,
    playback: &mut Playback,
    catalog: &Catalog,
    tick: u64,
) -> Decoded<bool> {
    if Predictions::of(world).entities.is_empty() {
        return Ok(false);
    }
    let overdue = |it: &Tracked| it.birth.as_ref().is_some_and(|birth| birth.tick <= tick);
    let mut verdict = if withdraw(world, overdue) { Verdict::Wrong } else { Verdict::Right };

    let forfeited =
        Predictions::of(world).entities.extract_if(.., |_, it| it.stage == Stage::Forfeited);
    let mut survivors: Vec<_> = forfeited.filter_map(|(_, tracked)| tracked.revival).collect();

    for tracked in Predictions::of(world).entities.values_mut() {
        if matches!(tracked.stage, Stage::Destroyed(destroyed) if destroyed <= tick) {
            survivors.extend(tracked.revival.clone());
            (tracked.stage, verdict) = (Stage::Waiting, Verdict::Wrong);
            tracked.history.clear();
        }
    }
    survivors.into_iter().try_for_each(|survivor| playback.revive(world, tick, survivor))?;

    world.with_resource(|predictions: &mut Predictions, world| {
        let (present, replicas) = (world.tick(), replicas_of(world));
        for (&id, tracked) in predictions.entities.iter_mut().filter(|(id, _)| !id.made_by_client())
        {
            while tracked.history.pop_front_if(|snapshot| snapshot.tick < tick).is_some() {}
            verdict = verdict.max(judge(replicas, catalog, id, tracked, tick..present));
        }
    });
    if verdict != Verdict::Right {
        roll_back(world, catalog, tick);
    }
    Ok(verdict == Verdict::Wrong)
}

/// `ahead` is from the tick to check up to the client's next.
fn judge(
    replicas: &Replicas,
    catalog: &Catalog,
    id: EntityId,
    tracked: &Tracked,
    ahead: Range<u64>,
) -> Verdict {
    let tick = ahead.start;
    let Some((replica, block)) = replicas.find(id) else { return Verdict::Right };
    let class = &catalog.classes[tracked.class];
    let server = block.shown.values(class, replica.row.into());
    match (tracked.stage, tracked.history.front().filter(|snapshot| snapshot.tick == tick)) {
        (Stage::Destroyed(_), _) => Verdict::Right,
        (_, None) => Verdict::Missing,
        (_, Some(mine)) => {
            let hidden: Vec<_> = class
                .hidden_fields(block.shown.variant(replica.row.into()))
                .map(|field| field.name)
                .collect();
            let mut predicted = class
                .info
                .fields
                .iter()
                .filter(|field| field.predicted && !hidden.contains(&field.name));
            let agree = predicted.all(|field| field.of(server) == field.of(mine.values.row(0)));
            // Each tick has a snapshot, but for one that is still open and those the clock jumped.
            let has_gap = (tracked.history.len() as u64 + 1) < ahead.end.saturating_sub(tick);
            match (agree, has_gap) {
                (false, _) => Verdict::Wrong,
                (true, true) => Verdict::Missing,
                (true, false) => Verdict::Right,
            }
        }
    }
}

/// Destroys the unconfirmed spawns that `unwanted` picks. True if there were any.
fn withdraw(world: &mut World, unwanted: impl Fn(&Tracked) -> bool) -> bool {
    let picked = Predictions::of(world)
        .entities
        .extract_if(.., |id, tracked| id.made_by_client() && unwanted(tracked));
    let ids: Vec<_> = picked.map(|(id, _)| id).collect();
    for &id in &ids {
        extend::destroy(world, id, DestroyReason::PredictionWithdrawn);
        Session::of(world).forget(id);
    }
    !ids.is_empty()
}

/// Puts every predicted entity at the server's state for `tick`, and steps them to the present.
fn roll_back(world: &mut World, catalog: &Catalog, tick: u64) {
    let mut unpredicted = Vec::new();
    world.with_resource(|predictions: &mut Predictions, world| {
        for (&id, tracked) in &mut predictions.entities {
            if !world.is_alive(any(id)) {
                // It went since the last tick, and the replay must not date that to its own first.
                if matches!(tracked.stage, Stage::Stepping | Stage::Reborn) {
                    tracked.stage = Stage::Destroyed(world.tick());
                }
                continue;
            }
            let Some(replica) = replicas_of(world).find(id).map(|(replica, _)| replica) else {
                // The first snapshot stays, for the replay to spawn it from.
                tracked.history.truncate(1);
                tracked.stage = Stage::Unborn;
                extend::set_predicted(world, id, false);
                continue;
            };
            set_stepping(world, replica, true);
            // Where the clock has jumped there is no snapshot for the tick, and the next is the nearest.
            if let Some(snapshot) = tracked.history.front() {
                extend::restore_rollback(world, id, &snapshot.plain);
            }
            let class = &catalog.classes[tracked.class];
            let snapshot =
                Snapshot::take(world, id, tick, Records::new(class.info.schema.root().shape(), 1));
            if class.unpredicted.contains(&true) {
                unpredicted.push((id, snapshot.values.clone(), &class.unpredicted));
            }
            tracked.history.clear();
            tracked.history.push_back(snapshot);
            tracked.stage = Stage::Stepping;
        }
    });
    if world.tick() <= tick + MOST_SAMPLES as u64 {
        extend::replay(world, tick + 1, &mut Recorder { replaying: true });
    }
    for (id, values, fields) in unpredicted {
        extend::restore(world, id, values.row(0), fields);
    }
    // The last tick of the replay may still be open.
    let last = world.tick().saturating_sub(1);
    world.with_resource(|predictions: &mut Predictions, world| {
        predictions.keep_orphans(world, last)
    });
    withdraw(world, |tracked| tracked.stage == Stage::Unborn);
}
