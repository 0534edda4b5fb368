//! Spreads a kinematic body's move over the physics steps between two writes of its target.
//!
//! Rapier takes such a body's move in one step for its velocity. A target that is written once a
//! tick would otherwise be reached in one of ten steps, at ten times its speed.

use super::super::rapier::prelude::{IntegrationParameters, Pose, Vector};

/// How much faster than its target a body that has fallen behind may go.
const CATCH_UP: f32 = 1.05;

/// Counts of steps come from dividing rates, so a whole number may be off by this much.
const ROUNDING: f32 = 1e-3;

/// The count of steps since a write that never was.
const LONG_AGO: u32 = u32::MAX;

/// A server's body is taken to have jumped if its speed grows by more than this factor and
/// [`Rates::gentle_start`] at once.
const SUDDEN: f32 = 1.5;

/// The most seconds between two values of a moving body, when sends are rare or lost.
const LONGEST_GAP: f32 = 0.15;

/// The simulation's rates, in the terms of a physics step.
#[derive(Clone, Copy)]
pub(crate) struct Rates {
    pub(super) steps_per_tick: f32,
    /// The distance of one step at one unit of length a second.
    gentle_start: f32,
    /// [`LONGEST_GAP`], in steps.
    longest_gap: f32,
}

impl Rates {
    pub(crate) fn new(ticks_per_second: f32, parameters: &IntegrationParameters) -> Self {
        Self {
            steps_per_tick: (ticks_per_second * parameters.dt).recip(),
            gentle_start: parameters.length_unit * parameters.dt,
            longest_gap: LONGEST_GAP / parameters.dt,
        }
    }
}

/// A position-based kinematic body's way to its target.
#[derive(Clone)]
pub(super) struct Travel {
    target: Pose,
    /// Zero once it has arrived. It need not be a whole number.
    steps_left: f32,
    steps_since_write: u32,
    /// The steps between the two writes before that.
    last_gap: u32,
    /// The target's longest move since the body last arrived.
    longest_move: f32,
    /// The distance a step of the last move that a server made.
    servers_speed: f32,
}

impl Travel {
    pub(super) fn at_rest(pose: Pose) -> Self {
        Self {
            target: pose,
            steps_left: 0.0,
            steps_since_write: LONG_AGO,
            last_gap: LONG_AGO,
            longest_move: 0.0,
            servers_speed: 0.0,
        }
    }

    pub(super) fn is_under_way(&self) -> bool {
        self.steps_left > 0.0
    }

    /// `None` once it has arrived.
    pub(super) fn target(&self) -> Option<Pose> {
        self.is_under_way().then_some(self.target)
    }

    /// Sets out for a target that game code wrote, at the rate at which it has been writing. That
    /// is taken to be once a tick until it has shown itself to be faster.
    pub(super) fn follow_writes(&mut self, from: &Pose, target: Pose, rates: Rates) {
        let steps_per_tick = rates.steps_per_tick;
        // The longer of two gaps, so that one write between the regular ones does not hurry it.
        let gap = self.steps_since_write.max(self.last_gap) as f32;
        let is_faster_than_ticks = gap < (steps_per_tick + ROUNDING).floor();
        // Code that adds to the body's own pose moves the target less while the body is behind.
        let earlier = if self.is_under_way() { self.longest_move } else { 0.0 };
        let moved = distance(&self.target, &target).max(earlier);
        self.longest_move = moved;
        self.set_out(from, target, moved, if is_faster_than_ticks { gap } else { steps_per_tick });
    }

    /// Sets out for a target to which a server has moved the body, `ticks` after its last move.
    /// False, and the body
    /// should jump there, if that is too sudden to be motion.
    ///
    /// The server's body may have been placed by a teleport, by a write to its field or through
    /// Rapier, and none of those is sent. A second move at a like speed shows it to be motion.
    pub(super) fn follow_server(
        &mut self,
        from: &Pose,
        target: Pose,
        ticks: Option<u64>,
        rates: Rates,
    ) -> bool {
        let steps = ticks.map(|ticks| ticks as f32 * rates.steps_per_tick);
        // After a longer time than that it was at rest, and has made this move in one tick.
        let steps = steps.filter(|&steps| steps <= rates.longest_gap).unwrap_or(0.0);
        let steps = steps.max(rates.steps_per_tick).max(1.0);
        let moved = distance(&self.target, &target);
        let was_moving = self.steps_since_write as f32 <= 3.0 * steps;
        let last_speed = if was_moving { self.servers_speed } else { 0.0 };
        self.servers_speed = moved / steps;
        self.set_out(from, target, moved, steps);
        let is_motion = self.servers_speed <= SUDDEN * last_speed + rates.gentle_start;
        if !is_motion {
            self.steps_left = 0.0;
        }
        is_motion
    }

    /// The target has come a distance of `moved` in `steps`.
    fn set_out(&mut self, from: &Pose, target: Pose, moved: f32, steps: f32) {
        let steps = steps.max(1.0);
        // What is left of the last move is made up little by little, since a jerk throws a load.
        let at_the_targets_speed = steps * distance(from, &target) / (CATCH_UP * moved);
        self.steps_left = at_the_targets_speed.max(steps).min(self.steps_left + steps);
        self.target = target;
        self.last_gap = self.steps_since_write;
        self.steps_since_write = 0;
    }

    /// Counts one physics step, and gives the pose to end it at, unless the body has arrived.
    pub(super) fn step(&mut self, from: &Pose) -> Option<Pose> {
        self.steps_since_write = self.steps_since_write.saturating_add(1);
        if !self.is_under_way() {
            return None;
        }
        if self.steps_left <= 1.0 + ROUNDING {
            self.steps_left = 0.0;
            return Some(self.target);
        }
        let fraction = self.steps_left.recip();
        self.steps_left -= 1.0;
        Some(from.lerp(&self.target, fraction))
    }
}

/// How far a body of about unit size moves from one pose to the other.
fn distance(from: &Pose, to: &Pose) -> f32 {
    let turn = |axis: Vector| (from.rotation * axis).distance(to.rotation * axis);
    from.translation.distance(to.translation) + turn(Vector::X).max(turn(Vector::Y))
}
