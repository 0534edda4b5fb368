//! Replays a client's ticks though nothing was wrong, to find what a replay does not restore.
//!
//! A replay sees the rest of the world as it is now, so one of an old tick may rightly end otherwise
//! than its first run did. Between the start and the end of a frame nothing comes from the server,
//! so the check compares only runs that are made within one frame:
//!
//! 1. The last tick before the frame is rehearsed.
//! 2. The frame runs.
//! 3. That old tick and the frame's own are rehearsed, and must end as they did in 1 and 2.
//!
//! The old tick shows a plain field that is written before it is read, as a flag that stays set is.
//! Each rehearsed tick starts from the state that it had at first, and all is put back afterwards.

mod fault;
mod runs;
mod state;

use std::collections::BTreeMap;
use std::sync::Arc;

use entity_core::extend::{self, Driver};
use entity_core::{EntityId, Frame, Scope, World};
pub(crate) use fault::Fault;
use fault::{Divergence, divergences};
use runs::{FirstRun, Outcome, Run, Stage};
use state::{Bystanders, State};

use super::prediction::Predictions;
use crate::catalog::Catalog;
use crate::session::untyped;
use crate::shared::Shared;

/// What a client keeps between frames for the check.
#[derive(Debug)]
pub(super) struct ReplayCheck {
    catalog: Arc<Catalog>,
    predictions: Shared<Predictions>,
    /// The predicted entities as each tick began, from the last one before the frame.
    starts: BTreeMap<u64, State>,
    /// What that last tick spawned, and how many rollbacks there had been by then.
    last_spawns: Vec<EntityId>,
    rollbacks: u64,
    fault: Option<Fault>,
}

/// What a frame has changed that a rehearsal cannot undo, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Disturbance {
    Nothing,
    /// Entities that are not replayed have changed, or new ones have come.
    Surroundings,
    /// A predicted entity is gone, and what it did to the others is not done again.
    Loss,
}

impl ReplayCheck {
    pub(super) fn new(catalog: Arc<Catalog>, predictions: Shared<Predictions>) -> Self {
        let (starts, last_spawns) = Default::default();
        Self { catalog, predictions, starts, last_spawns, rollbacks: 0, fault: None }
    }

    pub(super) fn take_fault(&mut self) -> Option<Fault> {
        self.fault.take()
    }

    /// Has `run_frame` step the world with `recorder`, and checks the ticks.
    pub(super) fn around_frame(
        &mut self,
        world: &mut World,
        recorder: &mut dyn Driver,
        run_frame: impl FnOnce(&mut World, &mut dyn Driver) -> Frame,
    ) -> Frame {
        self.keep_last_tick(world);
        let stage = &Stage::open(&self.catalog, &self.predictions);
        let starts = &mut self.starts;
        let mut expected = stage.rehearse(world, starts, &State::default());
        let (before, bystanders) = (stage.state(world), Bystanders::of(world, stage));

        let mut first_run = FirstRun { stage, recorder, starts, run: &mut expected.run };
        first_run.resume(&before);
        let frame = run_frame(world, &mut first_run);
        expected.run.finish(world, stage, starts);

        if frame.steps() > 0 {
            self.last_spawns.clear();
        }
        let last = expected.run.outcome(world.tick().saturating_sub(1));
        self.last_spawns.extend(last.into_iter().flat_map(Outcome::spawned));

        let after = stage.state(world);
        let has_skipped_ticks =
            starts.keys().next().is_some_and(|first| first + starts.len() as u64 != world.tick());
        if has_skipped_ticks || starts.values().all(State::is_empty) {
            return frame;
        }
        let have_bystanders_changed = bystanders.may_differ_from(&Bystanders::of(world, stage));
        let replay = stage.rehearse(world, starts, &before);
        let mut found = divergences(world, &self.catalog, &expected.run, &replay.run);
        if found.is_empty() {
            return frame;
        }

        let first_new_tick = world.tick() - frame.steps();
        let disturbance = if has_lost_entities(world, starts, &before, &expected.run) {
            Disturbance::Loss
        } else if have_bystanders_changed
            || replay.skipped_systems
            || after.ids().any(|id| before.get(id).is_none())
        {
            Disturbance::Surroundings
        } else {
            Disturbance::Nothing
        };
        found.retain(|divergence| match disturbance {
            Disturbance::Nothing => true,
            Disturbance::Surroundings => {
                steps_plain_fields(divergence, starts, &expected.run, first_new_tick)
            }
            Disturbance::Loss => false,
        });
        if found.is_empty() {
            // Whatever the frame has disturbed, two rehearsals after it see the same.
            let again = stage.rehearse(world, starts, &before);
            found = divergences(world, &self.catalog, &replay.run, &again.run);
        }
        if let Some(divergence) = found.into_iter().next() {
            let earlier = expected.real.as_ref().unwrap_or(&before);
            self.fault.get_or_insert(Fault::new(divergence, earlier, &after));
        }
        frame
    }

    /// Forgets the ticks before the last. It forgets that too if the server has had its word on it,
    /// since a rehearsal could then not be given the spawns that it asks for.
    fn keep_last_tick(&mut self, world: &World) {
        let rollbacks = self.predictions.borrow().rollbacks();
        let is_corrected = std::mem::replace(&mut self.rollbacks, rollbacks) != rollbacks;
        let is_unconfirmed = |&id: &EntityId| extend::current_id(world, id) == Some(id);
        let stands = !is_corrected && self.last_spawns.iter().all(is_unconfirmed);
        self.starts.retain(|&tick, _| stands && tick + 1 == world.tick());
    }
}

/// Whether the frame has destroyed a predicted entity, even one that it spawned.
fn has_lost_entities(
    world: &World,
    starts: &BTreeMap<u64, State>,
    before: &State,
    run: &Run,
) -> bool {
    let spawned = run.outcomes().flat_map(|(_, outcome)| outcome.spawned());
    let stepped = starts.values().skip(1).chain([before]).flat_map(State::ids);
    stepped.chain(spawned).any(|id| !world.is_alive(untyped(id)))
}

/// Whether the frame's own ticks have changed a plain field of the entity that came out differently.
fn steps_plain_fields(
    divergence: &Divergence,
    starts: &BTreeMap<u64, State>,
    run: &Run,
    first_new_tick: u64,
) -> bool {
    run.outcomes().filter(|&(tick, _)| tick >= first_new_tick).any(|(tick, outcome)| {
        let id = divergence.entity;
        let ends = starts.get(&tick).and_then(|start| start.get(id)).zip(outcome.state.get(id));
        ends.is_some_and(|(start, end)| start.changed_plain_fields(end).next().is_some())
    })
}
