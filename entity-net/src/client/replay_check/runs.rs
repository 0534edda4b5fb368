//! Runs ticks, for the first time or as a rehearsal, and notes how each one ends.

use std::collections::{BTreeMap, BTreeSet};

use entity_core::extend::{self, Driver};
use entity_core::{EntityId, Scope, World};

use super::state::State;
use crate::catalog::Catalog;
use crate::client::prediction::{Predictions, SpawnCall};
use crate::session::Session;
use crate::shared::Shared;

/// What a tick has made of the entities that it began with, by its end or by the frame's.
#[derive(Debug, Default)]
pub(super) struct Outcome {
    pub(super) state: State,
    pub(super) spawns: Vec<SpawnCall>,
    /// What a rehearsal would have destroyed.
    pub(super) destroyed: Vec<EntityId>,
}

impl Outcome {
    /// The entities that its first run made.
    pub(super) fn spawned(&self) -> impl Iterator<Item = EntityId> {
        self.spawns.iter().filter_map(|spawn| spawn.made)
    }
}

/// The outcomes of some ticks.
#[derive(Debug, Default)]
pub(super) struct Run {
    outcomes: BTreeMap<u64, Outcome>,
    /// The tick that has begun and not ended, as a slower or faster runner can leave it.
    open_tick: Option<u64>,
}

impl Run {
    pub(super) fn outcomes(&self) -> impl Iterator<Item = (u64, &Outcome)> {
        self.outcomes.iter().map(|(&tick, outcome)| (tick, outcome))
    }

    pub(super) fn outcome(&self, tick: u64) -> Option<&Outcome> {
        self.outcomes.get(&tick)
    }

    /// Notes how far the open tick has come, if there is one.
    pub(super) fn finish(
        &mut self,
        world: &mut World,
        checker: &Checker<'_>,
        starts: &BTreeMap<u64, State>,
    ) {
        let spawns = checker.predictions.borrow().take_spawn_calls();
        if let Some(tick) = self.open_tick
            && let Some(start) = starts.get(&tick)
        {
            let outcome = self.outcomes.entry(tick).or_default();
            outcome.state = State::of(world, checker, start.ids());
            outcome.spawns.extend(spawns);
        }
    }

    fn end_tick(
        &mut self,
        world: &mut World,
        checker: &Checker<'_>,
        starts: &BTreeMap<u64, State>,
    ) {
        self.finish(world, checker, starts);
        self.open_tick = None;
    }
}

/// What came of a rehearsal.
#[derive(Debug, Default)]
pub(super) struct Rehearsed {
    pub(super) run: Run,
    /// The state that it found and put back, if it ran any tick.
    pub(super) real: Option<State>,
    pub(super) skipped_systems: bool,
}

/// What every run needs. While it lasts, the calls of `spawn_predicted` are noted.
pub(super) struct Checker<'a> {
    pub(super) catalog: &'a Catalog,
    predictions: &'a Shared<Predictions>,
}

impl<'a> Checker<'a> {
    pub(super) fn open(catalog: &'a Catalog, predictions: &'a Shared<Predictions>) -> Self {
        predictions.borrow().note_spawn_calls(true);
        Self { catalog, predictions }
    }

    pub(super) fn is_predicted(&self, id: EntityId) -> bool {
        self.predictions.borrow().contains(id)
    }

    /// The entities that the client steps now.
    pub(super) fn state(&self, world: &mut World) -> State {
        let ids: Vec<_> = self.predictions.borrow().stepping().collect();
        State::of(world, self, ids.into_iter())
    }

    /// Replays each tick from its state in `starts`, and puts all back. The entities that a tick did
    /// not begin with sit it out, as they are in `backdrop`.
    pub(super) fn rehearse(
        &self,
        world: &mut World,
        starts: &BTreeMap<u64, State>,
        backdrop: &State,
    ) -> Rehearsed {
        let Some(&from) = starts.keys().next() else { return Rehearsed::default() };
        let spawn_counts = Session::of(world).spawn_counts().clone();
        let mut driver =
            Rehearser { checker: self, starts, backdrop, run: Run::default(), real: None };
        let rehearsal = extend::rehearse(world, from, &mut driver);
        let Rehearser { mut run, real, .. } = driver;
        run.finish(world, self, starts);
        for (tick, id) in rehearsal.spared.into_iter().filter(|&(_, id)| self.is_predicted(id)) {
            run.outcomes.entry(tick).or_default().destroyed.push(id);
        }

        if let Some(real) = &real {
            real.ids().for_each(|id| extend::set_predicted(world, id, true));
            real.restore(world, self);
        }
        *Session::of(world).spawn_counts() = spawn_counts;
        Rehearsed { run, real, skipped_systems: rehearsal.skipped_systems }
    }
}

impl Drop for Checker<'_> {
    fn drop(&mut self) {
        self.predictions.borrow().note_spawn_calls(false);
    }
}

/// Drives a frame's own ticks.
pub(super) struct FirstRun<'a> {
    pub(super) checker: &'a Checker<'a>,
    pub(super) recorder: &'a mut dyn Driver,
    pub(super) starts: &'a mut BTreeMap<u64, State>,
    /// It goes on from the rehearsal of the tick before.
    pub(super) run: &'a mut Run,
}

impl FirstRun<'_> {
    /// Gives up on an open tick, unless its rehearsal has led to where the frame goes on from.
    pub(super) fn resume(&mut self, real: &State) {
        let Run { outcomes, open_tick } = self.run;
        let is_astray = |tick: &mut u64| {
            !outcomes.get(tick).is_some_and(|outcome| outcome.state.is_restored_in(real))
        };
        if let Some(tick) = open_tick.take_if(is_astray) {
            outcomes.remove(&tick);
        }
    }
}

impl Driver for FirstRun<'_> {
    fn before_tick(&mut self, world: &mut World) {
        self.recorder.before_tick(world);
        let tick = world.tick();
        self.starts.insert(tick, self.checker.state(world));
        self.run.open_tick = Some(tick);
    }

    fn after_tick(&mut self, world: &mut World) {
        self.run.end_tick(world, self.checker, self.starts);
        self.recorder.after_tick(world);
    }
}

/// Drives a rehearsal.
struct Rehearser<'a> {
    checker: &'a Checker<'a>,
    starts: &'a BTreeMap<u64, State>,
    backdrop: &'a State,
    run: Run,
    /// Taken as the first tick begins, since hooks that were owed may run until then.
    real: Option<State>,
}

impl Driver for Rehearser<'_> {
    fn before_tick(&mut self, world: &mut World) {
        let (checker, tick) = (self.checker, world.tick());
        let real = self.real.get_or_insert_with(|| checker.state(world));
        let Some(start) = self.starts.get(&tick) else { return };
        // A timer learns which clock it follows as it is restored, so all are predicted for that.
        real.ids().for_each(|id| extend::set_predicted(world, id, true));
        self.backdrop.restore(world, checker);
        // Since that start, a spawn may have been confirmed, or an entity lost to another owner.
        let mut sitting_out: BTreeSet<_> = real.ids().collect();
        for (id, entity) in start.iter() {
            if extend::current_id(world, id).is_some_and(|id| sitting_out.remove(&id)) {
                entity.restore(world, id, &checker.catalog[entity.class]);
            }
        }
        sitting_out.into_iter().for_each(|id| extend::set_predicted(world, id, false));
        Session::of(world).restart_spawn_keys();
        self.run.open_tick = Some(tick);
    }

    fn after_tick(&mut self, world: &mut World) {
        self.run.end_tick(world, self.checker, self.starts);
    }
}
