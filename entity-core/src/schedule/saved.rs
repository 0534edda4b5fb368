//! The clock in a save.

use super::RunnerSet;
use super::runner::TICK_RUNNER;
use crate::World;

/// A world's time, and how far its runners are.
#[derive(Debug)]
pub struct SavedClock {
    /// In nanoseconds.
    pub time: u64,
    /// Runner 0 first.
    pub runners: Vec<SavedRunner>,
}

/// How far a runner is.
#[derive(Debug)]
pub struct SavedRunner {
    /// Its name.
    pub name: String,
    /// Its steps in a second.
    pub hz: f64,
    /// How many it has taken.
    pub steps: u64,
    /// Whether one of them was in a tick that has not ended, and so owes its `end_of_tick` hooks.
    pub in_open_tick: bool,
}

impl World {
    pub(crate) fn saved_clock(&self) -> SavedClock {
        let (clock, schedule) = (&self.core.clock, &self.schedule);
        let runners = clock.runners().iter().enumerate().map(|(index, runner)| SavedRunner {
            name: runner.name().to_owned(),
            hz: runner.hz(),
            steps: runner.next_step(),
            in_open_tick: schedule.tick_open && schedule.stepped_in_tick.contains(index),
        });
        SavedClock { time: clock.now(), runners: runners.collect() }
    }

    /// Each runner's steps follow from the time, at the rate that it has in this world.
    pub(crate) fn restore_clock(&mut self, saved: &SavedClock) {
        let (clock, schedule) = (&mut self.core.clock, &mut self.schedule);
        clock.jump_to(saved.time);
        schedule.pacing.restart();
        schedule.stepped_in_tick = RunnerSet::NONE;
        for runner in saved.runners.iter().filter(|runner| runner.in_open_tick && saved.time > 0) {
            if let Some(index) = clock.find(&runner.name) {
                schedule.stepped_in_tick.insert(index);
            }
        }
        schedule.tick_open = schedule.stepped_in_tick.contains(TICK_RUNNER);
    }
}
