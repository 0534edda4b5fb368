//! Which runs of a predicted timer's hook the player has had already.
//!
//! A correction can move a deadline across the client's present. Its hook then runs for the first
//! time in a replay, or for the second time in a new tick, so the kind of tick does not tell.

use std::collections::{HashMap, VecDeque};

use crate::EntityId;

/// How many ticks a run is remembered for, which is more than a client replays.
const MEMORY: u64 = 1024;

/// The recent runs of the predicted entities' timer hooks.
#[derive(Clone, Debug, Default)]
pub(crate) struct PredictedRuns {
    /// By entity, and then by the index of the hook in its class. An id outlasts a mistaken destruction.
    by_entity: HashMap<EntityId, Vec<Runs>>,
    /// The first tick of the last replay.
    replayed_from: u64,
    /// That replay's length, about a round trip. A deadline that moves further is another one.
    reach: u64,
}

/// The ticks of one hook's runs, oldest first.
#[derive(Clone, Debug, Default)]
struct Runs {
    standing: VecDeque<u64>,
    /// Those that a rollback has taken back, and that no later run has stood in for.
    undone: VecDeque<u64>,
}

impl PredictedRuns {
    /// Takes back the runs from tick `from` on, for a replay up to tick `present`.
    pub(crate) fn roll_back(&mut self, from: u64, present: u64) {
        (self.replayed_from, self.reach) = (from, present.saturating_sub(from));
        for Runs { standing, undone } in self.by_entity.values_mut().flatten() {
            while let Some(run) = standing.pop_back_if(|&mut tick| tick >= from) {
                undone.insert(undone.partition_point(|&tick| tick < run), run);
            }
        }
    }

    /// Notes a run in `tick`, and tells whether it repeats an earlier one.
    pub(super) fn note(&mut self, id: EntityId, hook: usize, tick: u64, in_replay: bool) -> bool {
        let hooks = self.by_entity.entry(id).or_default();
        if hooks.len() <= hook {
            hooks.resize_with(hook + 1, Runs::default);
        }
        let Runs { standing, undone } = &mut hooks[hook];
        let earliest = tick.saturating_sub(self.reach);
        drop_before(undone, earliest);
        // After lost packets, a replay may begin past the run that the server has put off.
        let before_replay = standing.partition_point(|&run| run < self.replayed_from);
        let was_put_off = in_replay && before_replay > 0 && standing[before_replay - 1] >= earliest;
        standing.push_back(tick);
        undone.pop_front().is_some() || was_put_off
    }

    /// Forgets the runs that no replay can reach from tick `present`.
    pub(super) fn forget_old(&mut self, present: u64) {
        self.by_entity.retain(|_, hooks| {
            let mut any_left = false;
            for Runs { standing, undone } in hooks {
                drop_before(standing, present.saturating_sub(MEMORY));
                drop_before(undone, present.saturating_sub(MEMORY));
                any_left |= !standing.is_empty() || !undone.is_empty();
            }
            any_left
        });
    }

    /// Gives a predicted spawn's runs to the id that the server has confirmed it by.
    pub(crate) fn rename(&mut self, old: EntityId, new: EntityId) {
        if let Some(hooks) = self.by_entity.remove(&old) {
            self.by_entity.insert(new, hooks);
        }
    }
}

fn drop_before(ticks: &mut VecDeque<u64>, earliest: u64) {
    ticks.drain(..ticks.partition_point(|&tick| tick < earliest));
}

#[cfg(test)]
mod tests {
    use super::*;

    const ID: EntityId = EntityId::NOBODY;

    /// A run in tick 100, and then a replay of 8 ticks.
    fn corrected(from: u64) -> PredictedRuns {
        let mut runs = PredictedRuns::default();
        assert!(!runs.note(ID, 0, 100, false));
        runs.roll_back(from, from + 8);
        runs
    }

    #[test]
    fn a_run_that_is_taken_back_excuses_one_run_near_it() {
        for (tick, in_replay) in [(96, true), (100, true), (104, false), (108, false)] {
            let mut runs = corrected(95);
            assert!(!runs.note(ID, 1, tick, in_replay), "another hook");
            assert!(runs.note(ID, 0, tick, in_replay));
            assert!(!runs.note(ID, 0, tick, in_replay));
        }
        assert!(!corrected(95).note(ID, 0, 109, false));
    }

    #[test]
    fn a_replay_that_begins_just_after_a_run_does_not_give_it_again() {
        assert!(corrected(102).note(ID, 0, 103, true));
        assert!(!corrected(102).note(ID, 0, 109, true));
    }

    #[test]
    fn old_runs_are_forgotten() {
        let mut runs = corrected(95);
        runs.note(ID, 1, 101, true);
        runs.forget_old(102 + MEMORY);
        assert!(runs.by_entity.is_empty());
    }
}
