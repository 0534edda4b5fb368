//! How many physics steps a kinematic body's move stands for.
//!
//! Rates that are no multiples of each other cut an even motion into uneven moves: at 120 Hz a tick
//! of 50 Hz holds two steps or three. Every runner starts at time zero, so they can be counted.

use entity_core::{Scope, World, extend};

use super::super::rapier::prelude::IntegrationParameters;

/// Counts come from dividing rates, so a whole number may be off by this much.
const ROUNDING: f64 = 1e-5;

/// The rates of a world, at one physics step.
#[derive(Clone, Copy)]
pub(crate) struct Rates {
    pub(super) tick_hz: f64,
    pub(super) physics_hz: f64,
    /// How many steps came before this one.
    step: f64,
    pub(super) length_unit: f32,
}

impl Rates {
    pub(crate) fn new(world: &World, parameters: &IntegrationParameters) -> Self {
        // The step's length is only an `f32`, whose error would add up over a long run.
        let physics_hz = (1e3 / f64::from(parameters.dt)).round() / 1e3;
        Self {
            tick_hz: extend::tick_rate(world),
            physics_hz,
            step: (world.time().as_secs_f64() * physics_hz).round(),
            length_unit: parameters.length_unit,
        }
    }

    /// The steps in one period of something that happens `hz` times a second.
    pub(super) fn period(self, hz: f64) -> f32 {
        (self.physics_hz / hz) as f32
    }

    pub(super) fn steps_in(self, seconds: f32) -> f32 {
        seconds * self.physics_hz as f32
    }

    /// The steps that the writes since the last step stand for, of a writer at `hz`.
    pub(super) fn steps_written(self, hz: f64) -> f32 {
        let writes_until = |step: f64| (step * hz / self.physics_hz + ROUNDING).floor();
        let writes = writes_until(self.step) - writes_until(self.step - 1.0);
        writes.max(1.0) as f32 * self.period(hz)
    }

    /// The same for the writes in so many `ticks`, of which `last` is the last.
    pub(super) fn steps_written_in_ticks(self, hz: f64, ticks: u64, last: u64) -> f32 {
        let writes_before = |tick: f64| (tick * hz / self.tick_hz - ROUNDING).ceil();
        let end = last as f64 + 1.0;
        let writes = writes_before(end) - writes_before(end - ticks as f64);
        writes.max(1.0) as f32 * self.period(hz)
    }
}

/// Whether the higher of two rates is a multiple of the lower.
pub(super) fn are_in_step(first_hz: f64, second_hz: f64) -> bool {
    let ratio = first_hz.max(second_hz) / first_hz.min(second_hz);
    (ratio - ratio.round()).abs() < ROUNDING
}
