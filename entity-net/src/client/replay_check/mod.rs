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

mod debug_text;
mod fault;
mod onsets;
mod runs;
mod state;

use std::collections::BTreeMap;
use std::sync::Arc;

use entity_core::extend::{self, Driver};
use entity_core::{EntityId, Frame, Scope, World};
pub(crate) use fault::Fault;
use fault::divergences;
use onsets::{Onsets, PlainChanges};
use runs::{Checker, FirstRun, Outcome, Rehearsed};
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
    onsets: Onsets,
    fault: Option<Fault>,
}

/// What a frame has changed that a rehearsal cannot undo, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Disturbance {
    Nothing,
    /// Entities that are not replayed have changed, new ones have come, or a system has run.
    Surroundings,
    /// A predicted entity is gone, and what it did to the others is not done again.
    Loss,
}

impl ReplayCheck {
    pub(super) fn new(catalog: Arc<Catalog>, predictions: Shared<Predictions>) -> Self {
        let (starts, last_spawns, onsets) = Default::default();
        Self { catalog, predictions, starts, last_spawns, rollbacks: 0, onsets, fault: None }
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
        let (catalog, predictions) = (Arc::clone(&self.catalog), self.predictions.clone());
        let checker = &Checker::open(&catalog, &predictions);
        let starts = &mut self.starts;
        let mut expected = checker.rehearse(world, starts, &State::default());
        let (before, bystanders) = (checker.state(world), Bystanders::of(world, checker));

        let mut first_run = FirstRun { checker, recorder, starts, run: &mut expected.run };
        first_run.resume(&before);
        let frame = run_frame(world, &mut first_run);
        expected.run.finish(world, checker, starts);

        if frame.steps() > 0 {
            self.last_spawns.clear();
        }
        let last = expected.run.outcome(world.tick().saturating_sub(1));
        self.last_spawns.extend(last.into_iter().flat_map(Outcome::spawned));

        let has_skipped_ticks =
            starts.keys().next().is_some_and(|first| first + starts.len() as u64 != world.tick());
        if !has_skipped_ticks && !starts.values().all(State::is_empty) {
            let first_new_tick = world.tick() - frame.steps();
            let ran = RanFrame { expected, before, bystanders, first_new_tick };
            let fault = self.find_fault(world, checker, &ran);
            self.fault = self.fault.take().or(fault);
        }
        frame
    }

    /// Rehearses the ticks of a frame that has just run.
    fn find_fault(
        &mut self,
        world: &mut World,
        checker: &Checker<'_>,
        ran: &RanFrame,
    ) -> Option<Fault> {
        let (starts, RanFrame { expected, before, .. }) = (&self.starts, ran);
        let after = checker.state(world);
        let mut disturbance = ran.disturbance(world, checker, starts, &after);
        let replay = checker.rehearse(world, starts, before);
        if replay.skipped_systems {
            disturbance = disturbance.max(Disturbance::Surroundings);
        }
        let mut found = divergences(world, checker.catalog, &expected.run, &replay.run);

        let diverged: Vec<_> = found.iter().map(|divergence| divergence.entity).collect();
        let changes = PlainChanges::of(starts, &expected.run, ran.first_new_tick);
        found.retain(|divergence| match disturbance {
            Disturbance::Nothing => true,
            Disturbance::Surroundings => {
                self.onsets.blames_plain_field(divergence.entity, &changes, ran.first_new_tick)
            }
            Disturbance::Loss => false,
        });
        self.onsets.note(&after, &changes, &diverged, world.tick());

        let may_be_surroundings = !found.is_empty() && disturbance == Disturbance::Surroundings;
        if found.is_empty() && !diverged.is_empty() {
            // Whatever the frame has disturbed, two rehearsals after it see the same.
            let again = checker.rehearse(world, starts, before);
            found = divergences(world, checker.catalog, &replay.run, &again.run);
        }
        let earlier = expected.real.as_ref().unwrap_or(before);
        Some(Fault::new(found.into_iter().next()?, earlier, &after, may_be_surroundings))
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

/// A frame's first run, and what it began with.
struct RanFrame {
    expected: Rehearsed,
    before: State,
    bystanders: Bystanders,
    first_new_tick: u64,
}

impl RanFrame {
    /// `after` is the predicted entities as it left them.
    fn disturbance(
        &self,
        world: &mut World,
        checker: &Checker<'_>,
        starts: &BTreeMap<u64, State>,
        after: &State,
    ) -> Disturbance {
        let spawned = self.expected.run.outcomes().flat_map(|(_, outcome)| outcome.spawned());
        let stepped = starts.values().skip(1).chain([&self.before]).flat_map(State::ids);
        if stepped.chain(spawned).any(|id| !world.is_alive(untyped(id))) {
            Disturbance::Loss
        } else if after.ids().any(|id| self.before.get(id).is_none())
            || self.bystanders.may_differ_from(&Bystanders::of(world, checker))
        {
            Disturbance::Surroundings
        } else {
            Disturbance::Nothing
        }
    }
}
